"""MCP, and JSON-RPC at large. A tool's failure is a result, which hosts pass on to the model."""

from dataclasses import replace
from typing import Any

import orjson

from holdshort.agent.dialects.wording import Wording, as_json
from holdshort.core.gate.refusal import Refusal
from holdshort.request.formats.encoding import Unreadable, decoded_body
from holdshort.request.formats.limits import MAX_TEXT_BYTES
from holdshort.request.http import Request
from holdshort.request.lenses.mcp import CALL

# Outside the range that JSON-RPC reserves, so that no client reads a meaning into it.
_ERROR_CODE = 403


def is_spoken(request: Request) -> bool:
    """Whether it is Streamable HTTP. On the older transport, any 2xx means "accepted"."""
    accepted = request.header("accept").lower()
    return (
        request.method == "POST"
        and "application/json" in accepted
        and "text/event-stream" in accepted
    )


def word(refusal: Refusal, request: Request) -> Wording | None:
    call = _message(request)
    if call.get("jsonrpc") != "2.0" and not _has_mcp_headers(request):
        return None
    call_id = call.get("id") if type(call.get("id")) in (str, int) else None
    answer = {"jsonrpc": "2.0", "id": call_id}
    if call_id is not None and is_spoken(request) and _awaits_a_tool_result(call):
        content = [{"type": "text", "text": refusal.message}]
        result = {"resultType": "complete", "isError": True, "content": content}
        return replace(as_json(answer | {"result": result}), in_band=True)
    return as_json(answer | {"error": {"code": _ERROR_CODE, "message": refusal.message}})


def _has_mcp_headers(request: Request) -> bool:
    return bool(request.header("mcp-protocol-version") or request.header("mcp-session-id"))


def _awaits_a_tool_result(call: dict[str, Any]) -> bool:
    params = call.get("params")
    return (
        (call.get("jsonrpc"), call.get("method")) == ("2.0", CALL)
        and isinstance(params, dict)
        and params.get("task") is None  # a call with `task` expects a task, not a result
    )


def _message(request: Request) -> dict[str, Any]:
    if not isinstance(request.body, bytes) or len(request.body) > MAX_TEXT_BYTES:
        return {}
    try:
        content = decoded_body(request, MAX_TEXT_BYTES)
        message = orjson.loads(content) if b'"jsonrpc"' in content else None
    except (Unreadable, orjson.JSONDecodeError):
        return {}
    return message if isinstance(message, dict) else {}
