"""JSON-RPC ids. A retry may change the id, and a replayed answer must then carry the new one."""

from dataclasses import replace

from holdshort.request.fingerprint.fields import FieldPlan, members, token
from holdshort.request.fingerprint.varies import Varies
from holdshort.request.formats.encoding import Unreadable, decoded_body
from holdshort.request.formats.server_sent_events import ServerSentEvent, Splitter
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
    """A kept answer with this retry's id, or None if the id cannot be replaced."""
    if (wanted := call_id(request, varies)) is None:
        return answer
    carrier = replace(request, headers=answer.headers, body=answer.body)
    try:
        body = decoded_body(carrier, 8 << 20)
    except Unreadable:
        return None
    is_events = carrier.header("content-type").lower().startswith("text/event-stream")
    messages = [body]
    if is_events:
        events = Splitter()
        messages = [event.data for event in (*events.feed(body), events.close())]
    # The rest of a stream is progress and questions, meant only for the try that was sent.
    results = [result for each in messages if (result := _with_id(each.decode("latin-1"), wanted))]
    if len(results) != 1:
        # An HTTP error or a bare 202 has no id to get wrong.
        return answer if not results and (answer.status >= 300 or not body) else None
    body = results[0].encode("latin-1")
    if is_events:
        body = ServerSentEvent.of(body).raw
    headers = tuple(pair for pair in answer.headers if pair[0].lower() not in _OF_THE_BYTES)
    return replace(answer, headers=headers, body=body)


def _with_id(message: str, wanted: str) -> str | None:
    found = members(message)
    if "id" not in found or found.keys().isdisjoint(("result", "error")):
        return None
    start, end = found["id"]
    return message[:start] + wanted + message[end:]
