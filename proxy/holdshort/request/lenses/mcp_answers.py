"""Reads an MCP server's answer as it streams past: its JSON-RPC messages, and its tools' hints."""

from dataclasses import dataclass
from typing import Any

import orjson

from holdshort.request.formats.encoding import Decompressor, Unreadable
from holdshort.request.formats.server_sent_events import Splitter
from holdshort.request.http import Headers
from holdshort.request.lenses.common import listed

MAX_BYTES = 8 << 20
"""Of one answer, once decompressed. The rest of a longer one is ignored."""

_MAX_PARSED_BYTES = 8 * MAX_BYTES


class MessageReader:
    """Never raises: an answer that cannot be read has no messages."""

    def __init__(self, headers: Headers) -> None:
        named = {name.lower(): value.strip().lower() for name, value in headers}
        is_events = named.get("content-type", "").startswith("text/event-stream")
        self._events = Splitter() if is_events else None
        self._decompressor = Decompressor(named.get("content-encoding") or "identity", MAX_BYTES)
        self._parsed = 0
        self._pending = bytearray()

    def feed(self, chunk: bytes) -> list[Any]:
        """The messages that this chunk completes."""
        try:
            data = self._decompressor.feed(chunk)
        except Unreadable:
            return []
        if self._events:
            return [m for event in self._events.feed(data) for m in _messages(event.data) or []]
        self._pending += data
        if data.rstrip().endswith((b"}", b"]")) and self._parsed < _MAX_PARSED_BYTES:
            return self._whole()
        return []

    def close(self) -> list[Any]:
        return (_messages(self._events.close().data) or []) if self._events else self._whole()

    def _whole(self) -> list[Any]:
        self._parsed += len(self._pending)
        if (messages := _messages(bytes(self._pending))) is None:
            return []
        self._pending.clear()
        return messages


def _messages(text: bytes) -> list[Any] | None:
    """None if the text is not JSON."""
    try:
        return listed(orjson.loads(text.removeprefix(b"\xef\xbb\xbf")))
    except orjson.JSONDecodeError:
        return None


@dataclass(frozen=True, slots=True)
class ToolHint:
    """As in MCP's schema, a tool that is not read-only is destructive unless it says otherwise."""

    name: str
    read_only: bool
    destructive: bool


class ToolListReader:
    """Never raises: an answer that cannot be read teaches nothing."""

    def __init__(self, headers: Headers) -> None:
        self._reader = MessageReader(headers)

    def feed(self, chunk: bytes) -> list[ToolHint]:
        """The hints that this chunk completes."""
        return _hints(self._reader.feed(chunk))

    def close(self) -> list[ToolHint]:
        return _hints(self._reader.close())


def _hints(messages: list[Any]) -> list[ToolHint]:
    hints: dict[str, ToolHint] = {}
    for message in messages:
        for tool in listed(_member(_member(message, "result"), "tools")):
            if isinstance(name := _member(tool, "name"), str):
                said = _member(tool, "annotations")
                read_only = _member(said, "readOnlyHint") is True
                stated = _member(said, "destructiveHint")
                destructive = stated if isinstance(stated, bool) else not read_only
                # A tool listed twice keeps the worse of each hint.
                before = hints.get(name, ToolHint(name, read_only=True, destructive=False))
                hints[name] = ToolHint(
                    name,
                    read_only=before.read_only and read_only,
                    destructive=before.destructive or destructive,
                )
    return list(hints.values())


def _member(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None
