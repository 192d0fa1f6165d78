"""Hashes that match a real request to the one that an agent described when it asked ahead.

The two must have the same method, URL and values, and every header that was stated. The real one
may add only headers that describe the client, and a credential if none was stated.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

from holdshort.request.fingerprint import bodies, headers, per_run
from holdshort.request.fingerprint.fields import token
from holdshort.request.fingerprint.outline import Outline, digest
from holdshort.request.fingerprint.varies import Varies
from holdshort.request.formats import aws_chunked
from holdshort.request.formats.choice import FORM
from holdshort.request.http import Request
from holdshort.request.redaction.credential_fields import CREDENTIAL_HEADERS
from holdshort.request.values import LARGEST, Incomparable, Values, values_of

# By whole name, since the agent chooses the names. None picks an account, a target or a method.
_STAINLESS = "arch async lang os package-version read-timeout runtime runtime-version timeout"
ROUTINE = frozenset(
    {
        *("accept", "accept-charset", "accept-encoding", "accept-language", "sec-fetch-mode"),
        *("user-agent", "x-amz-user-agent", "x-goog-api-client", "x-stripe-client-user-agent"),
        "x-twilio-client",
        *("anthropic-version", "notion-version", "stripe-version", "x-github-api-version"),
        *(f"x-stainless-{name}" for name in _STAINLESS.split()),
        *headers.RETRY_KEYS,
    }
)
_LONGEST_ROUTINE = 1024
_SIGNING = ("authorization", "x-amz-security-token")
_CHECKSUMS = ("content-md5", "x-amz-content-sha256")


@dataclass(frozen=True, slots=True)
class Sketch:
    key: str
    """A keyed hash of the agent, the method, the URL and the body's values."""
    headers: Mapping[str, str]
    """A keyed hash of each header that counts, by its name."""
    addable: frozenset[str]
    """Those of them that need not have been stated."""
    credentials: frozenset[str]
    """Those of them that carry a credential."""

    def fulfils(self, stated: "Sketch") -> bool:
        # An origin may prefer a second credential to the one that was stated.
        addable = self.addable - self.credentials if stated.credentials else self.addable
        return (
            self.key == stated.key
            and stated.headers.items() <= self.headers.items()
            and self.headers.keys() - stated.headers.keys() <= addable
        )


def sketch(
    request: Request,
    agent: str,
    key: bytes,
    varies: Varies,
    identity: str | None,
    carriers: Collection[str] = (),
) -> Sketch | None:
    """None if it is too large to be written down. `carriers` are more credential headers."""
    if len(request.content) > LARGEST:
        return None
    counted: dict[str, list[Outline]] = {}
    outlines = headers.outline(request, varies.headers, is_linked=identity is not None)
    for name, value in per_run.without(request, outlines):
        counted.setdefault(name, []).append((value, identity or "") if name in _SIGNING else value)
    for name in headers.RETRY_KEYS:
        if stated := request.values(name):
            counted[name] = [*stated]
    if types := counted.get("content-type"):
        counted["content-type"] = [_plain_type(each) for each in types]

    credentials = frozenset(counted.keys() & {*CREDENTIAL_HEADERS, *_SIGNING, *carriers})

    def is_addable(name: str) -> bool:
        if len(counted[name]) > 1:
            return False
        if name in credentials:
            return True
        if name in _CHECKSUMS:
            return counted[name] == [()]  # it is that of the body
        is_idle = name == "content-type" and not request.content
        return (name in ROUTINE or is_idle) and len(request.header(name)) <= _LONGEST_ROUTINE

    place = (agent, request.method, request.origin, request.path, _query(request))
    return Sketch(
        key=digest(key, "sketch v1", (*place, _body(request, varies))),
        headers={name: digest(key, "header v1", (name, *each)) for name, each in counted.items()},
        addable=frozenset(filter(is_addable, counted)),
        credentials=credentials,
    )


def _plain_type(value: Outline) -> Outline:
    """Bodies are compared as UTF-8, so to say so adds nothing."""
    if isinstance(value, str):
        media_type, _, parameters = value.lower().partition(";")
        if parameters.strip() in ("", "charset=utf-8"):
            return media_type.strip()
    return value


def _query(request: Request) -> Outline:
    query = request.query
    # Some origins split at a bare semicolon too, and none at an escaped one.
    if query.isascii() and ";" not in query:
        with suppress(Incomparable):
            return _spelt(values_of(query.encode(), FORM))
    return request.target


def _body(request: Request, varies: Varies) -> Outline:
    if not (request.header("content-encoding") or aws_chunked.is_framed(request)):
        with suppress(Incomparable):
            said = values_of(request.content, request.header("content-type"))
            named = bodies.varying_fields(request, varies)
            ids = [e.path for e in said.leaves if e.path in named and token(e.text) == ()]
            return _spelt(said.with_any(ids))
    return "bytes", bodies.outline(request, varies)


def _spelt(said: Values) -> Outline:
    leaves = sorted(ascii((each.path, each.kind, each.text)) for each in said.leaves)
    return "values", said.format.value, tuple(leaves)
