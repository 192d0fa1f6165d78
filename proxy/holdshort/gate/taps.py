"""What Holdshort learns from origins' answers as they pass. A tap never changes one."""

from collections.abc import Awaitable
from typing import Protocol

from holdshort.actions.lenses.tool_lists import ToolHint, ToolListReader
from holdshort.actions.request import Headers, Request
from holdshort.gate import identities
from holdshort.gate.hint_file import SavedHints
from holdshort.gate.node import Node
from holdshort.policy.hints import Hints
from holdshort.policy.verdict import Verdict


class Tap(Protocol):
    def begin(self, status: int, headers: Headers) -> None: ...

    def feed(self, chunk: bytes) -> Awaitable[None] | None:
        """Returns what must be done before the client gets this chunk, if anything."""

    def close(self) -> None:
        """The answer is whole."""


def tap_for(node: Node, request: Request, agent: str, verdict: Verdict) -> Tap | None:
    if "tools/list" in verdict.operations:
        return _ToolList(node.tools, request)
    if identities.is_watched(request):
        return identities.ExchangeTap(node, request, agent)
    return None


class _ToolList:
    def __init__(self, tools: SavedHints, request: Request) -> None:
        self._tools, self._request = tools, request
        self._reader: ToolListReader | None = None

    def begin(self, status: int, headers: Headers) -> None:
        self._reader = ToolListReader(headers) if status == 200 else None

    def feed(self, chunk: bytes) -> Awaitable[None] | None:
        if not (self._reader and (found := self._reader.feed(chunk))):
            return None
        self._learn(found)
        return self._tools.save()

    def close(self) -> None:
        if self._reader:
            self._learn(self._reader.close())

    def _learn(self, found: list[ToolHint]) -> None:
        for tool in found:
            self._tools.learn(self._request, tool.name, Hints(tool.read_only, tool.destructive))
