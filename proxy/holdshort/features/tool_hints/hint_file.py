"""Keeps MCP tools' hints across a restart, since a client lists its tools only once."""

import asyncio
from pathlib import Path

import orjson

from holdshort.base import logs
from holdshort.base.files import write_atomically
from holdshort.policy.engine.hints import Hints, ToolHints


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


def _read(path: Path) -> dict[str, Hints]:
    """Without the file, each tool counts as destructive until it is listed again."""
    try:
        return {key: Hints(*hints) for key, hints in orjson.loads(path.read_bytes()).items()}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        logs.warning("hints.unread", file=str(path), reason=type(error).__name__)
        return {}
