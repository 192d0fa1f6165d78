"""A refusal in each API's own error format, so that its clients show the message.

Each `*_error` function returns None if the request is not in its protocol. The refusal's message is
already one line, with no control characters.
"""

from dataclasses import dataclass, replace
from html import escape
from typing import Any
from urllib.parse import quote

import orjson
import re2

from holdshort.base.text import clip
from holdshort.core.gate.refusal import Refusal, Status
from holdshort.request import grpc
from holdshort.request.formats.encoding import Unreadable, decoded_body
from holdshort.request.formats.limits import MAX_TEXT_BYTES
from holdshort.request.http import Headers, Request
from holdshort.request.lenses import aws
from holdshort.request.lenses.aws.endpoints import is_signed
from holdshort.request.lenses.git import Push, parse_push
from holdshort.request.lenses.mcp import CALL


@dataclass(frozen=True, slots=True)
class ErrorReply:
    content_type: str
    body: bytes
    headers: Headers = ()
    in_band: bool = False
    """Send it with status 200, because this protocol reports failures in the body or headers."""


def as_json(value: object) -> ErrorReply:
    return ErrorReply("application/json", orjson.dumps(value))


def error_code(refusal: Refusal) -> str:
    return f"holdshort_{refusal.status}"


def error_type(refusal: Refusal) -> str:
    return f"Holdshort{refusal.status.title()}"


def generic_error(refusal: Refusal) -> ErrorReply:
    """One JSON error for every API with no dialect of its own, such as GraphQL."""
    code, message = error_code(refusal), refusal.message
    # SDKs look for the message in different fields. Stripe's needs `error` to be an object.
    return as_json(
        {
            "message": message,
            "error": {"type": code, "code": code, "message": message},
            "errors": [{"code": code, "message": message}],
            "ok": False,
            "__type": error_type(refusal),
        }
    )


_UNKNOWN, _PERMISSION_DENIED, _UNAVAILABLE = "2", "7", "14"
_BAD_GATEWAY = 502
_UNESCAPED = "".join(map(chr, range(0x20, 0x7F))).replace("%", "")
# Escaped, it stays within the 8 KiB that clients allow for all trailers.
_LONGEST_GRPC_MESSAGE = 2000


def grpc_error(refusal: Refusal, request: Request) -> ErrorReply | None:
    """A trailers-only response. gRPC clients read the status from headers, and only in a 200."""
    if not grpc.is_used_by(request):
        return None
    return ErrorReply(grpc.media_type(request), b"", grpc_status(refusal), in_band=True)


def grpc_status(refusal: Refusal) -> Headers:
    message = refusal.message.encode(errors="replace")[:_LONGEST_GRPC_MESSAGE].decode(
        errors="ignore"
    )
    return (
        ("grpc-status", _grpc_code(refusal)),
        ("grpc-message", quote(message.strip(), _UNESCAPED)),
        ("grpc-retry-pushback-ms", "-1"),  # tells the client not to retry
    )


def _grpc_code(refusal: Refusal) -> str:
    if refusal.status in (Status.UNKNOWN, Status.SENT):
        return _UNKNOWN
    return _UNAVAILABLE if refusal.code == _BAD_GATEWAY else _PERMISSION_DENIED


_PUSH_RESULT = "application/x-git-receive-pack-result"
_FLUSH = b"0000"
# With up to four bytes a character, a ref and a message fit a pkt-line's 65,520 bytes.
_LONGEST_REF = _LONGEST_GIT_MESSAGE = 8000
_BAND_BYTES = 65_515


def is_git_push(request: Request) -> bool:
    return (
        request.method == "POST"
        and request.path.endswith("/git-receive-pack")
        and request.header("content-type") == "application/x-git-receive-pack-request"
        and _PUSH_RESULT in request.header("accept")
    )


def git_error(refusal: Refusal, request: Request) -> ErrorReply | None:
    """A push report, since git hides the body of a 403 and says "Everything up-to-date"."""
    if is_git_push(request) and (push := _push_with_report(request)):
        return ErrorReply(_PUSH_RESULT, _push_report(refusal, push), in_band=True)
    if request.path.endswith("/info/refs") and request.query.startswith("service=git-"):
        return ErrorReply("text/plain; charset=utf-8", f"{refusal.message}\n".encode())
    return None


def _push_with_report(request: Request) -> Push | None:
    """The push, if its client asked for a report. Any other client takes a 200 for success."""
    try:
        push = parse_push(request.body if isinstance(request.body, bytes) else b"")
    except Unreadable:
        return None
    if not (push and push.commands and push.capabilities & {"report-status", "report-status-v2"}):
        return None
    return push if all(len(each.ref) <= _LONGEST_REF for each in push.commands) else None


def _push_report(refusal: Refusal, push: Push) -> bytes:
    first, *others = (command.ref for command in push.commands)
    brief = f"Holdshort: {refusal.status} {refusal.hold or ''}".strip()
    lines = ["unpack ok", f"ng {first} {clip(refusal.message, _LONGEST_GIT_MESSAGE)}"]
    lines += [f"ng {ref} {brief}" for ref in others]
    report = b"".join(_packet(f"{line}\n".encode()) for line in lines) + _FLUSH
    if "side-band-64k" not in push.capabilities:
        return report
    starts = range(0, len(report), _BAND_BYTES)
    return b"".join(_packet(b"\x01" + report[at : at + _BAND_BYTES]) for at in starts) + _FLUSH


def _packet(data: bytes) -> bytes:
    return b"%04x%b" % (len(data) + 4, data)


# Outside the range that JSON-RPC reserves, so that no client reads a meaning into it.
_JSON_RPC_ERROR = 403


def is_streamable_mcp(request: Request) -> bool:
    """Whether it is Streamable HTTP. On the older transport, any 2xx means "accepted"."""
    accepted = request.header("accept").lower()
    return (
        request.method == "POST"
        and "application/json" in accepted
        and "text/event-stream" in accepted
    )


def mcp_error(refusal: Refusal, request: Request) -> ErrorReply | None:
    """A JSON-RPC error, or for an MCP tool call a failed result, which the model gets to read."""
    call = _json_rpc_message(request)
    if call.get("jsonrpc") != "2.0" and not _has_mcp_headers(request):
        return None
    call_id = call.get("id") if type(call.get("id")) in (str, int) else None
    answer = {"jsonrpc": "2.0", "id": call_id}
    if call_id is not None and is_streamable_mcp(request) and _awaits_a_tool_result(call):
        content = [{"type": "text", "text": refusal.message}]
        result = {"resultType": "complete", "isError": True, "content": content}
        return replace(as_json(answer | {"result": result}), in_band=True)
    return as_json(answer | {"error": {"code": _JSON_RPC_ERROR, "message": refusal.message}})


def _has_mcp_headers(request: Request) -> bool:
    return bool(request.header("mcp-protocol-version") or request.header("mcp-session-id"))


def _awaits_a_tool_result(call: dict[str, Any]) -> bool:
    params = call.get("params")
    return (
        (call.get("jsonrpc"), call.get("method")) == ("2.0", CALL)
        and isinstance(params, dict)
        and params.get("task") is None  # a call with `task` expects a task, not a result
    )


def _json_rpc_message(request: Request) -> dict[str, Any]:
    if not isinstance(request.body, bytes) or len(request.body) > MAX_TEXT_BYTES:
        return {}
    try:
        content = decoded_body(request, MAX_TEXT_BYTES)
        message = orjson.loads(content) if b'"jsonrpc"' in content else None
    except (Unreadable, orjson.JSONDecodeError):
        return {}
    return message if isinstance(message, dict) else {}


_AWS_ENVELOPES = {
    "s3": "<Error>{}</Error>",
    "query": "<ErrorResponse><Error><Type>Sender</Type>{}</Error></ErrorResponse>",
    "ec2": "<Response><Errors><Error>{}</Error></Errors></Response>",
}
# Route 53, CloudFront and S3 Control use REST-XML, whose errors look like the Query protocol's.
_REST_XML = tuple(f"/{name}/aws4_request" for name in ("route53", "cloudfront", "s3"))
_JSON_TYPES = ("application/x-amz-json-1.0", "application/x-amz-json-1.1")
_CBOR = "rpc-v2-cbor"
_NOT_IN_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}


def aws_error(refusal: Refusal, request: Request) -> ErrorReply | None:
    """In the request's own AWS protocol, since an SDK shows nothing of an error in another."""
    protocol, code = _aws_protocol(request), error_type(refusal)
    if protocol is None:
        return None
    if protocol in _AWS_ENVELOPES:
        message = escape(refusal.message, quote=False).translate(_NOT_IN_XML)
        error = _AWS_ENVELOPES[protocol].format(f"<Code>{code}</Code><Message>{message}</Message>")
        return ErrorReply(
            "application/xml", f'<?xml version="1.0" encoding="UTF-8"?>{error}'.encode()
        )
    fields = {"__type": code, "message": refusal.message}
    if protocol == _CBOR:
        return ErrorReply("application/cbor", _cbor(fields), (("Smithy-Protocol", _CBOR),))
    asked = request.header("content-type")
    content_type = asked if asked in _JSON_TYPES else "application/json"
    return ErrorReply(content_type, orjson.dumps(fields), (("X-Amzn-ErrorType", code),))


def _aws_protocol(request: Request) -> str | None:
    if request.header("smithy-protocol") == _CBOR:
        return _CBOR
    if (known := aws.protocol(request)) or not is_signed(request):
        return known
    signature = request.header("authorization")
    return "query" if any(scope in signature for scope in _REST_XML) else "json"


def _cbor(fields: dict[str, str]) -> bytes:
    """Encode a map of under 24 text pairs, each with a four-byte length (RFC 8949, section 3)."""
    texts = (text.encode() for pair in fields.items() for text in pair)
    return bytes([0xA0 + len(fields)]) + b"".join(b"\x7a" + len(t).to_bytes(4) + t for t in texts)


# A cluster can have any host name, so match on the path: /api/v1/pods, or /apis/apps/v1.
_KUBERNETES_PATH = re2.compile(
    rb"/api/v1/(namespaces|nodes|persistentvolumes|pods)(/|$)"
    rb"|/apis/[a-z0-9.-]+/v\d+((alpha|beta)\d+)?(/|$)"
)


def kubernetes_error(refusal: Refusal, request: Request) -> ErrorReply | None:
    """A Kubernetes Status object."""
    is_client_go = " kubernetes/" in request.header("user-agent")
    if not (is_client_go or _KUBERNETES_PATH.match(request.path.encode(errors="replace"))):
        return None
    return as_json(
        {
            "kind": "Status",
            "apiVersion": "v1",
            "metadata": {},
            "status": "Failure",
            "message": refusal.message,
            "reason": error_type(refusal),
            "code": refusal.code,
        }
    )


_SLACK_DOMAINS = (".slack.com", ".slack-gov.com")


def slack_error(refusal: Refusal, request: Request) -> ErrorReply | None:
    """For Slack's Web API, whose callers compare `error` with a string."""
    if not (f".{request.host}".endswith(_SLACK_DOMAINS) and request.path.startswith("/api/")):
        return None
    return as_json({"ok": False, "error": error_code(refusal), "message": refusal.message})
