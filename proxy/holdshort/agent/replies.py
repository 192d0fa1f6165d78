"""A refusal as an HTTP reply that unmodified clients take as a failure."""

from dataclasses import replace

from holdshort.agent import dialects
from holdshort.agent.dialects import ErrorReply, as_json
from holdshort.base import logs
from holdshort.base.text import inert
from holdshort.core.gate.refusal import RETRY_AFTER_SECONDS, Refusal, Status
from holdshort.net.names import OWN_HOST
from holdshort.request.http import Headers, Request, Response

# gRPC, git and MCP come before AWS, whose signature may be on a call in any of them.
_DIALECTS = (
    dialects.grpc_error,
    dialects.git_error,
    dialects.mcp_error,
    dialects.aws_error,
    dialects.kubernetes_error,
    dialects.slack_error,
)
_NO_RETRY = (("X-Should-Retry", "false"), ("Stripe-Should-Retry", "false"))
_ACCEPTED = 202
_RETRIED = (429, 503)
# Well within the 4 KiB that some proxies allow for all response headers.
_LONGEST_REASON = 1000


def needs_body(request: Request) -> bool:
    """Whether the reply's dialect has to quote the request's body."""
    return dialects.is_git_push(request) or dialects.is_streamable_mcp(request)


def render(refusal: Refusal, request: Request | None) -> Response:
    """`request` is None when it was too malformed to read. Its body may be absent or cut short."""
    refusal = replace(refusal, message=inert(refusal.message))
    reply = _receipt(refusal) if refusal.code == _ACCEPTED else _failure(refusal, request)
    code = 200 if reply.in_band else refusal.code
    headers: Headers = (
        ("Content-Type", reply.content_type),
        ("Cache-Control", "no-store"),
        ("Holdshort-Status", refusal.status.value),
        *reply.headers,
    )
    if refusal.hold:
        headers += (("Holdshort-Hold", refusal.hold),)
    if refusal.status is Status.PENDING and code in _RETRIED:
        headers += (("Retry-After", str(RETRY_AFTER_SECONDS)),)
    elif 400 <= code < 500:
        headers += _NO_RETRY
    return Response(code, _reason_phrase(refusal.message), headers, reply.body)


def last_trailers(refusal: Refusal) -> Headers:
    """The trailers that end a gRPC call whose response had already begun."""
    return dialects.grpc_status(replace(refusal, message=inert(refusal.message)))


def _failure(refusal: Refusal, request: Request | None) -> ErrorReply:
    try:
        for dialect in _DIALECTS:
            if request and (reply := dialect(refusal, request)):
                return reply
    except Exception as error:
        logs.fault("dialect_fault", error)  # With no reply at all, the client would retry.
    return dialects.generic_error(refusal)


def _receipt(refusal: Refusal) -> ErrorReply:
    location = f"http://{OWN_HOST}/v1/holds/{refusal.hold}"
    body = {"id": refusal.hold, "status": refusal.status, "message": refusal.message}
    return replace(as_json(body), headers=(("Location", location),))


def _reason_phrase(message: str) -> str:
    """The message as an HTTP reason phrase, which is all that some clients show."""
    phrase = message[: _LONGEST_REASON + 1].encode("ascii", "backslashreplace").decode()
    return phrase if len(phrase) <= _LONGEST_REASON else f"{phrase[: _LONGEST_REASON - 3]}..."
