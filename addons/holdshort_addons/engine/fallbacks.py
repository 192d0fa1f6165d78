"""Repeats the refusal of a WebSocket to a client that then tries another protocol.

kubectl falls back to SPDY, which Holdshort always refuses, and prints only that second error.
"""

import hashlib
from dataclasses import replace

from cachetools import TTLCache

from holdshort.core.gate.refusal import Refusal
from holdshort.request import websocket
from holdshort.request.http import Request

_MOST_REFUSALS = 1000
_SECONDS = 10


class Fallbacks:
    def __init__(self) -> None:
        self._refusals: TTLCache[bytes, Refusal] = TTLCache(_MOST_REFUSALS, _SECONDS)

    def note(self, agent: str, request: Request, refusal: Refusal) -> None:
        if websocket.is_upgrade(request):
            self._refusals[_key(agent, request)] = replace(refusal, code=403)

    def earlier_refusal(self, agent: str, request: Request) -> Refusal | None:
        return self._refusals.pop(_key(agent, request), None)


def _key(agent: str, request: Request) -> bytes:
    """A hash, since a target can be long."""
    call = (agent, request.origin, request.target, request.header("kubectl-session"))
    return hashlib.sha256(ascii(call).encode()).digest()
