"""Reads the JSON-RPC messages in an MCP server's answer, as the answer streams past."""

import sys
import zlib
from collections.abc import Iterator
from typing import Any

import orjson

from holdshort.request.http import Headers
from holdshort.request.lenses.common import listed

MAX_BYTES = 8 << 20
"""Of one answer, once inflated. The rest of a longer one is ignored."""

_MAX_PARSED_BYTES = 8 * MAX_BYTES


class MessageReader:
    """Never raises: an answer that cannot be read has no messages."""

    def __init__(self, headers: Headers) -> None:
        named = {name.lower(): value.strip().lower() for name, value in headers}
        self._is_events = named.get("content-type", "").startswith("text/event-stream")
        self._inflater = _Inflater(named.get("content-encoding", ""))
        self._room = MAX_BYTES
        self._parsed = 0
        self._pending = bytearray()
        self._data: list[bytes] = []
        self._after_cr = False

    def feed(self, chunk: bytes) -> list[Any]:
        """The messages that this chunk completes."""
        if self._room <= 0 or not chunk:
            return []
        data = self._inflater.inflate(chunk, self._room)
        self._room = 0 if data is None else self._room - len(data)
        if not data:
            return []
        if self._is_events:
            return [each for line in self._lines(data) for each in self._line(line)]
        self._pending += data
        if data.rstrip().endswith((b"}", b"]")) and self._parsed < _MAX_PARSED_BYTES:
            return self._whole()
        return []

    def close(self) -> list[Any]:
        self._room = 0
        if not self._is_events:
            return self._whole()
        last, self._pending = bytes(self._pending), bytearray()
        return self._line(last) + self._line(b"")

    def _whole(self) -> list[Any]:
        self._parsed += len(self._pending)
        if (messages := _messages(bytes(self._pending))) is None:
            return []
        self._pending.clear()
        return messages

    def _lines(self, data: bytes) -> Iterator[bytes]:
        if self._after_cr:
            data = data.removeprefix(b"\n")
        self._after_cr = data.endswith(b"\r")
        for piece in data.splitlines(keepends=True):
            self._pending += piece
            if piece.endswith((b"\r", b"\n")):
                yield bytes(self._pending.rstrip(b"\r\n"))
                self._pending.clear()

    def _line(self, line: bytes) -> list[Any]:
        line = line.removeprefix(b"\xef\xbb\xbf")
        if line.startswith(b"data:"):
            self._data.append(line[5:])
        if line or not self._data:
            return []
        event, self._data = b"\n".join(self._data), []
        return _messages(event) or []


def _messages(text: bytes) -> list[Any] | None:
    """None if the text is not JSON."""
    try:
        return listed(orjson.loads(text.removeprefix(b"\xef\xbb\xbf")))
    except orjson.JSONDecodeError:
        return None


class _Inflater:
    def __init__(self, coding: str) -> None:
        self._coding = coding
        self._stream: Any = None

    def inflate(self, chunk: bytes, most: int) -> bytes | None:
        """About `most` bytes at most. None if the coding is unknown or the stream is broken."""
        if self._coding in ("", "identity"):
            return chunk[:most]
        try:
            self._stream = self._stream or self._start(chunk[0])
            if self._coding == "br":
                return bytes(self._stream.process(chunk, output_buffer_limit=most))
            return bytes(self._stream.decompress(chunk, most))
        except Exception:  # Each library has errors of its own.
            return None

    def _start(self, first_byte: int) -> Any:
        match self._coding:
            case "gzip" | "x-gzip":
                return zlib.decompressobj(31)
            case "deflate":
                return zlib.decompressobj(15 if first_byte & 0x0F == zlib.DEFLATED else -15)
            case "br":
                import brotli

                return brotli.Decompressor()
            case "zstd":
                if sys.version_info >= (3, 14):
                    from compression import zstd
                else:
                    from backports import zstd

                return zstd.ZstdDecompressor()
        raise ValueError("unknown coding")
