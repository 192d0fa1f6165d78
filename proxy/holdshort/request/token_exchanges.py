"""Recognises a refreshed token as the same credential, so that a retry keeps its approval.

`token_of` says which hosts are trusted to have issued a request's token. `issuance_of` reads a
request for a token, and its answer: OAuth 2, a GitHub app's installation, or STS.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import orjson
import re2

from holdshort.request.fingerprint import bearer, headers
from holdshort.request.fingerprint.bearer import bearer_of, claims_of
from holdshort.request.fingerprint.outline import Outline
from holdshort.request.fingerprint.sigv4 import signature_of
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.formats.xml_body import read_xml
from holdshort.request.http import Request
from holdshort.request.parsed import Parsed

STS = "AWS STS"
"""Its regional hosts are one issuer. No origin can have this name."""

_AWS = (".amazonaws.com", ".amazonaws.com.cn", ".api.aws")
# An API's host, or the end of it, and the hosts at which its own makers issue its tokens.
_WELL_KNOWN = {
    ".googleapis.com": ("oauth2.googleapis.com", "accounts.google.com", "www.googleapis.com"),
    "graph.microsoft.com": ("login.microsoftonline.com", "login.live.com"),
    "github.com": ("api.github.com",),
    "api.github.com": ("github.com",),
    "uploads.github.com": ("api.github.com", "github.com"),
    "api.atlassian.com": ("auth.atlassian.com",),
}

LARGEST = 64 << 10
"""Of the request's body, and of the answer's."""
_STS_HOST = re2.compile(
    r"sts(?:-fips)?(?:\.[a-z]{2,4}(?:-[a-z]+)+-\d+)?\.(?:amazonaws\.com(?:\.cn)?|api\.aws)"
)
_STS_ACTIONS = ("AssumeRole", "AssumeRoleWithWebIdentity", "GetSessionToken")
# An SDK's own name for a session, which is the time. A chosen name can matter to IAM policies.
_STS_SESSION = re2.compile(rb'"(?:botocore-session|aws-sdk-[a-z-]+)-\d+"')
_TOKEN_PATHS = ("/token", "/access_token", "/accessToken", "/access_tokens", "/oauth.v2.access")
_ASSERTIONS = ("assertion", "client_assertion", "subject_token", "actor_token", "WebIdentityToken")
# These prove who asks. Any other parameter may choose what the token can do.
_PROOFS = frozenset(
    {
        *("grant_type", "client_id", "client_secret", "client_assertion_type", "refresh_token"),
        *("code", "code_verifier", "redirect_uri", "device_code", "username", "password"),
        *_ASSERTIONS,
    }
)
_INERT_HEADERS = (
    *("authorization", "dpop", "content-type", "accept", "accept-encoding"),
    *("user-agent", "x-goog-api-client"),
)
_GRANTED = ("token_type", "permissions", "repository_selection")


@dataclass(frozen=True, slots=True)
class IssuedToken:
    secret: str = field(repr=False)
    issuers: tuple[str, ...]
    """Origins, or STS."""


def token_of(request: Request, declared: Collection[str] = ()) -> IssuedToken | None:
    """The token whose exchange could give it an identity. `declared` are the policy's issuers."""
    if signature := signature_of(request):
        if signature.session_token and request.host.endswith(_AWS):
            return IssuedToken(aws_secret(signature.key_id, signature.session_token), (STS,))
        return None
    # A JWT's own claims come first: they also hold for one whose exchange was not seen.
    if not (bearer := bearer_of(request)) or not bearer.token or claims_of(bearer.token):
        return None
    known = _WELL_KNOWN.get(request.host) or _WELL_KNOWN.get(_parent(request.host), ())
    others = (f"https://{host}" for host in (*known, *sorted(declared)))
    return IssuedToken(bearer.token, tuple(dict.fromkeys((request.origin, *others))))


def aws_secret(key_id: str, session_token: str) -> str:
    return f"{key_id} {session_token}"


def _parent(host: str) -> str:
    return "." + ".".join(host.split(".")[-2:])


@dataclass(frozen=True, slots=True)
class Issuance:
    """What an issuer gave, and for what."""

    issuer: str
    parent: str | None = field(repr=False)
    """The token that was traded in, whose own exchange may have been seen."""
    proof: Outline = field(repr=False)
    """Who asked, where no such exchange says so."""
    terms: Outline = field(repr=False)
    """All that may choose what the tokens can do: scope, audience, role, installation."""
    tokens: tuple[str, ...] = field(repr=False)


def is_exchange(request: Request) -> bool:
    """Needs no body. Only TLS shows that an answer is the issuer's own."""
    if request.scheme != "https":
        return False
    if request.method == "GET":  # as a container registry gives out its tokens
        return "service=" in request.target and request.path.endswith("/token")
    return request.method == "POST" and (request.path.endswith(_TOKEN_PATHS) or _is_sts(request))


def issuance_of(request: Request, answer: bytes) -> Issuance | None:
    """None if the answer is not whole yet, or if either of them could be read in two ways."""
    with suppress(Unreadable, orjson.JSONDecodeError, LookupError, TypeError, AttributeError):
        fields = Parsed(request).params
        if fields.problem or fields.ambiguous:
            return None
        issuance = (_sts if _is_sts(request) else _oauth)(request, fields.value, answer)
        # A token that the agent itself sent was only echoed, not issued.
        sent = ascii((request.target, request.headers, request.content, fields.value))
        if issuance and all(issuance.tokens) and issuance.tokens[0] not in sent:
            return issuance
    return None


def _is_sts(request: Request) -> bool:
    return request.host.startswith("sts") and bool(_STS_HOST.fullmatch(request.host))


def _oauth(request: Request, params: dict[str, Any], answer: bytes) -> Issuance | None:
    given = orjson.loads(answer)
    is_installation = "/app/installations/" in request.path
    is_registry = request.method == "GET" and "token" in given
    access = given["token" if is_installation or is_registry else "access_token"]
    tokens = tuple(filter(None, (access, given.get("refresh_token"))))
    if not access or not all(isinstance(token, str) for token in tokens):
        return None
    asked, sent = params.get("scope") or "", headers.outline(request)
    scope = tuple(sorted(set((given.get("scope") or asked).split())))
    terms = (
        request.path,
        scope,
        _outline({k: v for k, v in params.items() if k not in _PROOFS and k != "scope"}),
        _outline({name: given.get(name) for name in _GRANTED}),
        tuple(pair for pair in sent if pair[0] not in _INERT_HEADERS),
    )
    proof = (
        _outline({name: value for name, value in params.items() if name in _PROOFS}),
        tuple(pair for pair in sent if pair[0] == "authorization"),
    )
    parent = params["refresh_token"] if params.get("grant_type") == "refresh_token" else None
    if not isinstance(parent, str | None):
        return None
    return Issuance(request.origin, parent, parent or proof, terms, tokens)


def _sts(request: Request, params: dict[str, Any], answer: bytes) -> Issuance | None:
    if (action := params["Action"]) not in _STS_ACTIONS:
        return None
    given = read_xml(answer).value[f"{action}Response"][f"{action}Result"]["Credentials"]
    issued = aws_secret(given["AccessKeyId"], given["SessionToken"])
    caller = signature_of(request)
    if caller is None and action != "AssumeRoleWithWebIdentity":
        return None
    terms = {name: value for name, value in params.items() if name != "TokenCode"}
    if _STS_SESSION.fullmatch(orjson.dumps(terms.get("RoleSessionName"))):
        del terms["RoleSessionName"]
    parent = aws_secret(caller.key_id, caller.session_token) if caller else None
    return Issuance(STS, parent, parent or (), _outline(terms), (issued,))


def _outline(params: dict[str, Any]) -> Outline:
    def reduce(name: str, value: Any) -> Outline:
        if name in _ASSERTIONS and isinstance(value, str):
            return bearer.outline(value)
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)

    return tuple((name, reduce(name, params[name])) for name in sorted(params))
