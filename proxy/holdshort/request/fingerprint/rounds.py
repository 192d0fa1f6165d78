"""Links the rounds of one MCP call.

From revision 2026-07-28, a client answers a server's question by making the call again.
"""

from dataclasses import dataclass
from typing import Any

import orjson

from holdshort.request.fingerprint import envelope, rpc
from holdshort.request.fingerprint.fields import json_outline, members
from holdshort.request.fingerprint.outline import digest
from holdshort.request.fingerprint.varies import Varies
from holdshort.request.http import Request

METHODS = frozenset({"tools/call", "prompts/get", "resources/read"})
ANSWERS, STATE = "inputResponses", "requestState"


@dataclass(frozen=True, slots=True)
class Round:
    call: str
    """A keyed hash of what every round shares: all but the id, the answers and the state."""
    id: str | int
    ticket: str | None
    """Names the question that it answers. The first round answers none."""

    def next_ticket(self, message: Any) -> str | None:
        """The ticket that the next round must have, if this server message asks for one."""
        if (asked := input_required(message, self.id)) is None:
            return None
        return _ticket(self.call, asked.get(STATE), asked.get("inputRequests"))


def round_of(
    request: Request, agent: str, key: bytes, varies: Varies, identity: str | None
) -> Round | None:
    """None unless it is one plain call."""
    text = request.content.decode("latin-1")
    found = members(text)
    if request.method != "POST" or found.keys() != {"jsonrpc", "id", "method", "params"}:
        return None
    try:
        call = orjson.loads(request.content)
    except orjson.JSONDecodeError:
        return None
    params = members(text, found["params"][0])
    if not params or type(call["id"]) not in (str, int):
        return None
    shared = tuple(
        (name, json_outline(text, rpc.META if name == "_meta" else {}, span))
        for name, span in sorted(params.items())
        if name not in (ANSWERS, STATE)
    )
    head = tuple(text[slice(*found[name])] for name in ("jsonrpc", "method"))
    same = digest(key, "round v1", (*envelope(request, agent, varies, identity), head, shared))
    ticket = _ticket(same, call["params"].get(STATE), call["params"].get(ANSWERS))
    return Round(same, call["id"], ticket)


def input_required(message: Any, call_id: object) -> dict[str, Any] | None:
    """The result, if the message is the server's word that this call has not finished."""
    result = message.get("result") if is_answer(message, call_id) else None
    is_unfinished = isinstance(result, dict) and result.get("resultType") == "input_required"
    return result if is_unfinished else None


def is_answer(message: Any, call_id: object) -> bool:
    return isinstance(message, dict) and "method" not in message and message.get("id") == call_id


def _ticket(call: str, state: object, by_question: object) -> str | None:
    if not (isinstance(state, str | None) and isinstance(by_question, dict | None)):
        return None
    if state is None and not by_question:
        return None
    return digest(call.encode(), "ticket v1", ascii((state, sorted(by_question or ()))))
