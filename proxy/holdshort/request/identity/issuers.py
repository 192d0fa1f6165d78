"""Which hosts are trusted to say whose token a request carries."""

from collections.abc import Collection
from dataclasses import dataclass, field

from holdshort.request.fingerprint.bearer import bearer_of, claims_of
from holdshort.request.fingerprint.sigv4 import signature_of
from holdshort.request.http import Request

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
