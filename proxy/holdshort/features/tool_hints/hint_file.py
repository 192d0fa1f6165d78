"""Learns MCP tools' hints, and keeps them across a restart: a client lists its tools only once."""

import asyncio
from collections.abc import Awaitable
from pathlib import Path

import orjson

from holdshort.base import logs
from holdshort.base.files import write_atomically
from holdshort.core.hooks import GateHooks, ResponseObserver
from holdshort.policy.engine.hints import Hints, ToolHints
from holdshort.policy.verdict import Verdict
from holdshort.request.http import Headers, Request
from holdshort.request.lenses.mcp_answers import ToolHint, ToolListReader


class SavedHints(ToolHints):
    def __init__(self, path: Path | None = None) -> None:
        """With no path, they are only in memory."""
        super().__init__(_read(path) if path and path.exists() else None)
        self._path, self._writing = path, asyncio.Lock()
        self._saved = dict(self.known)

    async def save(self) -> None:
        async with self._writing:
            if self._path is None or self.known == self._saved:
                return
            known = dict(self.known)
            content = orjson.dumps(known, default=tuple)
            try:
                await asyncio.to_thread(write_atomically, self._path, content)
                self._saved = known
            except OSError as error:
                logs.warning("hints.unsaved", reason=error.strerror)


class HintGateHooks(GateHooks):
    def __init__(self, hints: SavedHints) -> None:
        self._hints = hints

    def observe(self, request: Request, agent: str, verdict: Verdict) -> ResponseObserver | None:
        return _ToolList(self._hints, request) if "tools/list" in verdict.operations else None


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


def _read(path: Path) -> dict[str, Hints]:
    """If the file is unreadable, each tool counts as destructive until it is listed again."""
    try:
        return {key: Hints(*hints) for key, hints in orjson.loads(path.read_bytes()).items()}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        logs.warning("hints.unread", file=str(path), reason=type(error).__name__)
        return {}
