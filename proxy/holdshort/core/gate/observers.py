"""What Holdshort learns from origins' answers as they pass. A tap never changes one."""

from collections.abc import Awaitable
from typing import Protocol

from holdshort.core.node import Node
from holdshort.features.credentials import token_identities
from holdshort.features.tool_hints.hint_file import SavedHints
from holdshort.policy.engine.hints import Hints
from holdshort.policy.verdict import Verdict
from holdshort.request.http import Headers, Request
from holdshort.request.lenses.tool_lists import ToolHint, ToolListReader


class ResponseObserver(Protocol):
    def begin(self, status: int, headers: Headers) -> None: ...

    def feed(self, chunk: bytes) -> Awaitable[None] | None:
        """Returns what must be done before the client gets this chunk, if anything."""

    def close(self) -> None:
        """The answer is whole."""


def observer_for(
    node: Node, request: Request, agent: str, verdict: Verdict
) -> ResponseObserver | None:
    if "tools/list" in verdict.operations:
        return _ToolList(node.tools, request)
    if token_identities.is_watched(request):
        return token_identities.ExchangeObserver(node, request, agent)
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
