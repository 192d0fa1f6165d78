"""Reads the JSON-RPC messages in an MCP server's answer, as the answer streams past."""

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
