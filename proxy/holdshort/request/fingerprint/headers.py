"""The outline of a request's headers: the parts that its fingerprint covers."""

import base64
import hashlib
from collections import Counter
from collections.abc import Collection

from holdshort.request.fingerprint import bearer, multipart, sigv4
from holdshort.request.fingerprint.outline import Outline
from holdshort.request.http import Request

RETRY_KEYS = (
    "idempotency-key",
    "x-idempotency-key",
    "paypal-request-id",
    "amz-sdk-invocation-id",
)
_OF_THE_CONNECTION = (
    "content-length",
    "expect",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "sec-websocket-key",
    "te",
    "trailer",
    "transfer-encoding",
)
_OF_THE_TRY = (
    *("date", "x-amz-date", "x-ms-date"),
    *("traceparent", "tracestate", "sentry-trace", "x-amzn-trace-id", "x-cloud-trace-context"),
    *("b3", "x-b3-traceid", "x-b3-spanid", "x-b3-parentspanid", "x-b3-sampled", "x-b3-flags"),
    *("x-request-id", "x-ms-client-request-id"),
    *("grpc-timeout", "grpc-previous-rpc-attempts", "grpc-trace-bin"),
    *("amz-sdk-request", "amz-sdk-retry", "x-stainless-retry-count", "x-stripe-client-telemetry"),
)
_IGNORED = frozenset(RETRY_KEYS + _OF_THE_CONNECTION + _OF_THE_TRY)
_LONGEST_IGNORED = 512
# Any other word in Connection names a header, which a proxy further on would then drop.
_PLAIN_CONNECTION = frozenset({"close", "keep-alive", "te"})


def is_ignored(name: str, value: str, varying: Collection[str] = ()) -> bool:
    """`name` is in lower case."""
    if name == "connection":
        return _PLAIN_CONNECTION.issuperset(value.lower().replace(",", " ").split())
    if name.startswith("holdshort-"):
        return True  # It never leaves.
    return (name in _IGNORED or name in varying) and len(value) <= _LONGEST_IGNORED


def outline(
    request: Request, varying: Collection[str] = (), *, is_linked: bool = False
) -> tuple[tuple[str, Outline], ...]:
    """With `is_linked`, its token is left out: the caller puts an identity in its place."""
    headers = [(name.lower(), value) for name, value in request.headers]
    counts = Counter(name for name, _ in headers)
    kept: list[tuple[str, Outline]] = []
    # The sort is stable: the order of one header's repeats can matter to an origin.
    for name, value in sorted(headers, key=lambda header: header[0]):
        if counts[name] > 1 and not name.startswith("holdshort-"):
            kept.append((name, value))
        elif name == "host" and value.lower() == request.authority:
            continue  # HTTP/2 sends none.
        elif not is_ignored(name, value, varying):
            kept.append((name, _reduced(request, name, value, is_linked)))
    return tuple(kept)


def _reduced(request: Request, name: str, value: str, is_linked: bool) -> Outline:
    match name:
        case "authorization":
            return _authorization(request, is_linked)
        case "x-amz-security-token" if is_linked and (signature := sigv4.signature_of(request)):
            return value if signature.is_presigned else ()
        case "content-type" if boundary := multipart.boundary_in(request):
            return boundary.around
        case "x-amz-content-sha256" if len(value) == 64:
            return () if value == request.body_sha256 else value
        case "content-md5" if not request.large_body:
            md5 = hashlib.md5(request.content, usedforsecurity=False).digest()
            return () if value == base64.b64encode(md5).decode() else value
    return value


def _authorization(request: Request, is_linked: bool) -> Outline:
    if signature := sigv4.signature_of(request):
        signed = tuple(name for name in signature.signed_headers if name not in _IGNORED)
        return "sigv4", "" if is_linked else signature.key_id, signature.scope, signed
    if found := bearer.bearer_of(request):
        return "bearer", found.scheme, () if is_linked else bearer.outline(found.token)
    return request.header("authorization")
