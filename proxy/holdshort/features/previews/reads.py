"""The request for a preview's read, made from the request that is held."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from urllib.parse import unquote

from holdshort.policy.engine.plans import Read
from holdshort.request.http import Request
from holdshort.request.redaction.credential_names import is_credential_name
from holdshort.request.redaction.secrets import NO_SECRETS, Secrets

# Other headers are kept: they may give the credential, account, tenant or API version.
_DROPPED = frozenset(
    "accept accept-encoding cache-control connection digest expect keep-alive pragma prefer range "
    "repr-digest te trailer transfer-encoding upgrade".split()
)
_DROPPED_STARTS = ("content-", "if-", "holdshort-", "proxy-", "sec-websocket-")
_DROPPED_WORDS = ("idempotency", "request-id", "method")
_OWN = (
    ("Accept", "application/json"),
    ("Accept-Encoding", "identity"),
    ("Cache-Control", "no-cache"),
)


@dataclass(frozen=True, slots=True)
class ReadResult:
    value: Any = field(repr=False)
    """The response's JSON, not yet redacted."""
    secrets: Secrets = NO_SECRETS


@dataclass(frozen=True, slots=True)
class Miss:
    status: Literal["failed", "impossible"]
    why: str
    """A sentence that quotes neither the request nor the answer."""
    is_not_found: bool = False


def request_for(read: Read, held: Request, credential_names: Collection[str]) -> Request:
    """The read's request: to the held request's scheme, host and port, with its credential."""
    headers = (*(each for each in held.headers if _is_kept(each[0].lower())), *_OWN)
    if read.body is not None:
        headers += (("Content-Type", "application/json"), ("Content-Length", str(len(read.body))))
    path, _, query = read.target.partition("?")
    pairs = query.split("&") if query else []
    pairs += [p for p in held.query.split("&") if p not in pairs and _is_key(p, credential_names)]
    return replace(
        held,
        method="GET" if read.body is None else "POST",
        target=f"{path}?{'&'.join(pairs)}" if pairs else path,
        headers=headers,
        body=read.body or b"",
    )


def _is_kept(name: str) -> bool:
    name = name.replace("_", "-")
    return not (
        name in _DROPPED
        or name.startswith(_DROPPED_STARTS)
        or any(word in name for word in _DROPPED_WORDS)
    )


def _is_key(pair: str, names: Collection[str]) -> bool:
    name = unquote(pair.partition("=")[0]).lower()
    return name in names or is_credential_name(name.encode(errors="replace"), envelope=True)
