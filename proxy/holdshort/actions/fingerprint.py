"""When two requests are the same request."""

import hmac

import re2

from holdshort.actions.request import Request

_RETRY_KEYS = (
    "idempotency-key",
    "x-idempotency-key",
    "paypal-request-id",
    "amz-sdk-invocation-id",
)
# Only these: a header named in Connection still counts, or an agent could exempt any it liked.
_OF_THE_CONNECTION = (
    "connection",
    "content-length",
    "expect",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
)
_OF_THE_TRY = (
    "date",
    "x-amz-date",
    "x-ms-date",
    "traceparent",
    "tracestate",
    "sentry-trace",
    "b3",
    "x-amzn-trace-id",
    "x-cloud-trace-context",
    "x-request-id",
    "x-ms-client-request-id",
    "x-stainless-retry-count",
    "x-stripe-client-telemetry",
)
_IGNORED = frozenset(_RETRY_KEYS + _OF_THE_CONNECTION + _OF_THE_TRY)
_IGNORED_PREFIXES = ("holdshort-", "amz-sdk-", "x-b3-")
_SIGV4 = re2.compile(
    rb"AWS4-HMAC-SHA256 Credential=([^/,\s]+)/\d{8}/([^,\s]+), ?"
    rb"SignedHeaders=[^,\s]+, ?Signature=[0-9a-f]+"
)


def fingerprint(request: Request, agent: str, key: bytes) -> str:
    """Raises BodyNeeded if the body has not been read."""
    parts = [request.content, *map(_bytes, (agent, request.method, request.origin, request.target))]
    # The sort is stable: the order of one header's repeats can matter to an origin.
    for name, value in sorted(request.headers, key=lambda header: header[0].lower()):
        name = name.lower()
        if name in _IGNORED or name.startswith(_IGNORED_PREFIXES):
            continue
        if name == "host" and value.lower() == request.authority:
            continue  # HTTP/2 sends none.
        if name == "authorization" and (signed := _SIGV4.fullmatch(_bytes(value))):
            parts += [b":sigv4", b"/".join(signed.groups())]
        else:
            parts += [_bytes(name), _bytes(value)]
    mac = hmac.new(key, b"holdshort fingerprint v1", "sha256")
    for part in parts:
        mac.update(len(part).to_bytes(8))
        mac.update(part)
    return f"v1:{mac.hexdigest()}"


def retry_key(request: Request) -> str | None:
    """What a client keeps between its own retries, and changes when it is called anew."""
    return next(filter(None, map(request.header, _RETRY_KEYS)), None)


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
