"""Undoes Content-Encoding, up to a limit on the size of the result."""

import sys
import zlib
from typing import Any

import brotli

from holdshort.base.units import format_size
from holdshort.base.workers import pace
from holdshort.request.http import Request

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_DECODED_BYTES = 64 << 20
MAX_LAYERS = 4
_MAX_MEMBERS = 1000
_STEP = 4 << 10
_BROTLI_OUTPUT = 64 << 10


class Unreadable(Exception):
    """Why a body cannot be read. The message never quotes the request."""


class InflatesTooFar(Unreadable):
    pass


def codings(request: Request) -> list[str]:
    """How the body is compressed. aws-chunked is only framing."""
    names = [name.strip() for name in request.header("content-encoding").lower().split(",")]
    return [name for name in names if name not in ("", "identity", "aws-chunked")]


def decoded_body(request: Request, limit: int = MAX_DECODED_BYTES) -> bytes:
    """Raises Unreadable, or BodyUnread if the body has not been read."""
    body = request.content
    layers = codings(request)
    if not body:
        return body
    if len(layers) > MAX_LAYERS:
        raise Unreadable(f"The body is compressed more than {MAX_LAYERS} times over.")
    for coding in reversed(layers):
        decompressor = Decompressor(coding, limit)
        body = decompressor.feed(body)
        if len(body) > limit:
            raise InflatesTooFar(f"The body inflates to more than {format_size(limit)}.")
        decompressor.close()
    return body


class Decompressor:
    """Undoes one coding, piece by piece. Its output stops soon after `limit` bytes."""

    def __init__(self, coding: str, limit: int) -> None:
        self._coding, self._room = coding, limit + 1
        self._member: Any = None
        # An origin may read every member of these, so none may be left unread here.
        self._members_left = _MAX_MEMBERS if coding in ("gzip", "x-gzip", "zstd") else 1

    def feed(self, data: bytes) -> bytes:
        """Raises Unreadable, and then gives nothing more."""
        rest, pieces = memoryview(data), list[bytes]()
        while rest and self._room > 0:
            pace()
            room, self._room = self._room, 0
            # In steps: one can grow a thousandfold, and what follows a member is copied.
            output, used = self._step(rest[:_STEP], room)
            pieces.append(output)
            rest, self._room = rest[used:], room - len(output)
        return b"".join(pieces)

    def close(self) -> None:
        """Raises Unreadable if the data was cut short."""
        if not (self._member and self._member.eof):
            raise self._invalid()

    def _step(self, data: memoryview, room: int) -> tuple[bytes, int]:
        """The output, and how much of `data` it took."""
        if self._coding == "identity":
            return bytes(data[:room]), len(data)
        if self._member is None or self._member.eof:
            if not self._members_left:
                raise self._invalid()
            self._member = _start(self._coding, data[0])
            self._members_left -= 1
        try:
            output = self._member.decompress(data, room)
        except Exception:  # Each library has errors of its own.
            raise self._invalid() from None
        return output, len(data) - len(self._member.unused_data)

    def _invalid(self) -> Unreadable:
        return Unreadable(f"The body is not valid {self._coding}.")


def _start(coding: str, first_byte: int) -> Any:
    match coding:
        case "gzip" | "x-gzip":
            return zlib.decompressobj(31)
        case "deflate":  # Clients send it both with zlib's wrapper and without.
            return zlib.decompressobj(15 if first_byte & 0x0F == zlib.DEFLATED else -15)
        case "br":
            return _Brotli()
        case "zstd":
            return zstd.ZstdDecompressor()
    raise Unreadable("The body's Content-Encoding is not gzip, deflate, br or zstd.")


class _Brotli:
    """Brotli's decompressor, with the interface of zlib's."""

    eof, unused_data = False, b""

    def __init__(self) -> None:
        self._stream = brotli.Decompressor()

    def decompress(self, data: memoryview | bytes, most: int) -> bytes:
        output = bytearray()
        while len(output) < most and not self.eof:
            pace()
            step = self._stream.process(data, output_buffer_limit=_BROTLI_OUTPUT)
            self.eof, data = self._stream.is_finished(), b""
            if not step:
                break
            output += step
        return bytes(output)
