"""JSON-RPC: a call's id is no part of the call, but an answer must bear it."""

from dataclasses import replace

from holdshort.request.fingerprint.fields import FieldPlan, members, token
from holdshort.request.fingerprint.varies import Varies
from holdshort.request.formats.encoding import Unreadable, decoded_body
from holdshort.request.http import Request, Response

_META = ("progressToken", "traceparent", "tracestate", "claudecode/toolUseId")
META: FieldPlan = dict.fromkeys(_META, token)
PLAN: FieldPlan = {"id": token, "params": {"_meta": META}}

_OF_THE_BYTES = ("content-encoding", "content-md5", "content-digest", "digest", "etag")


def call_id(request: Request, varies: Varies) -> str | None:
    """As JSON, if this is one call. In an answer to the server, the id says what is answered."""
    if "mcp" not in varies.lenses or request.method != "POST":
        return None
    text = request.content.decode("latin-1")
    found = members(text)
    if not {"jsonrpc", "id", "method"} <= found.keys() <= {"jsonrpc", "id", "method", "params"}:
        return None
    return text[slice(*found["id"])]


def readdressed(answer: Response, request: Request, varies: Varies) -> Response | None:
    """A kept answer as the answer to this try, or None if it cannot be made one."""
    if (wanted := call_id(request, varies)) is None:
        return answer
    carrier = replace(request, headers=answer.headers, body=answer.body)
    try:
        text = decoded_body(carrier, 8 << 20).decode("latin-1")
    except Unreadable:
        return None
    is_events = carrier.header("content-type").lower().startswith("text/event-stream")
    # The rest of a stream is progress and questions, all addressed to the try that left.
    messages = _events(text) if is_events else [text]
    results = [result for each in messages if (result := _with_id(each, wanted))]
    if len(results) != 1:
        # An HTTP error or a bare 202 has no id to get wrong.
        return answer if not results and (answer.status >= 300 or not text) else None
    body = results[0]
    if is_events:
        body = "event: message\n" + "".join(f"data: {line}\n" for line in body.split("\n")) + "\n"
    headers = tuple(pair for pair in answer.headers if pair[0].lower() not in _OF_THE_BYTES)
    return replace(answer, headers=headers, body=body.encode("latin-1"))


def _events(stream: str) -> list[str]:
    events = stream.replace("\r\n", "\n").replace("\r", "\n").split("\n\n")
    return [
        "\n".join(line[5:].lstrip(" ") for line in event.split("\n") if line.startswith("data:"))
        for event in events
    ]


def _with_id(message: str, wanted: str) -> str | None:
    found = members(message)
    if "id" not in found or found.keys().isdisjoint(("result", "error")):
        return None
    start, end = found["id"]
    return message[:start] + wanted + message[end:]
