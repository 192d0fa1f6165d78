"""When two requests are the same request.

A request is reduced to its outline: all of its bytes, less those that cannot change what it does.
Whatever is ambiguous, oversized or oddly shaped stays in, so a doubt costs a second approval and
never stretches the first.
"""

from holdshort.actions.credential_names import is_credential_name
from holdshort.actions.fingerprint import bodies, headers, sigv4
from holdshort.actions.fingerprint.outline import digest
from holdshort.actions.request import Request
from holdshort.actions.varies import NOTHING, Varies


def fingerprint(
    request: Request, agent: str, key: bytes, varies: Varies = NOTHING, identity: str | None = None
) -> str:
    """`identity` stands in for its token, if the token's exchange was seen. Raises BodyNeeded."""
    path, mark, _ = request.target.partition("?")
    outline = (
        *(agent, request.method, request.origin, path + mark, identity or ""),
        sigv4.query_outline(request, varies.fields, is_linked=identity is not None),
        headers.outline(request, varies.headers, is_linked=identity is not None),
        bodies.outline(request, varies),
    )
    return f"v1:{digest(key, 'fingerprint v1', outline)}"


def route(request: Request, agent: str, key: bytes) -> str:
    """What a request shares with its near twins."""
    return digest(key, "route v1", (agent, request.method, request.origin, request.path))


def credential(request: Request, key: bytes, identity: str | None = None) -> str:
    """Tells apart credentials in headers, which look alike once they are redacted."""
    kept = headers.outline(request, is_linked=identity is not None)
    named = (pair for pair in kept if is_credential_name(pair[0].encode(), envelope=True))
    return digest(key, "credential v1", (identity or "", *named))


def retry_key(request: Request) -> str | None:
    """What a client keeps between its own retries, and changes when it is called anew."""
    return next(filter(None, map(request.header, headers.RETRY_KEYS)), None)
