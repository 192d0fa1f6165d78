"""Undoes Content-Encoding, under a cap."""

import sys
import zlib
from collections.abc import Callable
from typing import Protocol

from holdshort.base.units import format_size
from holdshort.base.workers import pace
from holdshort.request.http import Request

MAX_DECODED_BYTES = 64 << 20
MAX_LAYERS = 4
_MAX_MEMBERS = 1000
_STEP = 4 << 10
_BROTLI_OUTPUT = 64 << 10


class Unreadable(Exception):
    """Why a body cannot be read. The message never quotes the request."""


class InflatesTooFar(Unreadable):
    pass


class _Broken(Exception):
    pass


class _Inflater(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: memoryview, max_length: int, /) -> bytes: ...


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
        if coding not in _DECODERS:
            raise Unreadable("The body's Content-Encoding is not gzip, deflate, br or zstd.")
        try:
            body = _DECODERS[coding](body, limit)
        except _Broken:
            raise Unreadable(f"The body is not valid {coding}.") from None
        if len(body) > limit:
            raise InflatesTooFar(f"The body inflates to more than {format_size(limit)}.")
    return body


def _members(
    data: bytes, limit: int, start: Callable[[], _Inflater], error: type[Exception], most: int
) -> bytes:
    """Every member of the stream, since an origin may read them all. Stops once past `limit`."""
    view, at, size, pieces = memoryview(data), 0, 0, list[bytes]()
    for _ in range(most):
        inflater = start()
        while not inflater.eof:
            pace()
            # In steps: one can grow a thousandfold, and what follows a member is copied.
            if not (step := view[at : at + _STEP]):
                raise _Broken
            try:
                pieces.append(inflater.decompress(step, limit + 1 - size))
            except error:
                raise _Broken from None
            if (size := size + len(pieces[-1])) > limit:
                return b"".join(pieces)
            at += len(step)
        at -= len(inflater.unused_data)
        if at == len(data):
            return b"".join(pieces)
    raise _Broken


def _gzip(data: bytes, limit: int) -> bytes:
    return _members(data, limit, lambda: zlib.decompressobj(31), zlib.error, _MAX_MEMBERS)


def _deflate(data: bytes, limit: int) -> bytes:
    """Clients send it both with zlib's wrapper and without."""
    try:
        return _members(data, limit, zlib.decompressobj, zlib.error, 1)
    except _Broken:
        return _members(data, limit, lambda: zlib.decompressobj(-15), zlib.error, 1)


def _zstd(data: bytes, limit: int) -> bytes:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return _members(data, limit, zstd.ZstdDecompressor, zstd.ZstdError, _MAX_MEMBERS)


def _brotli(data: bytes, limit: int) -> bytes:
    import brotli

    inflater, output = brotli.Decompressor(), bytearray()
    try:
        while len(output) <= limit and not inflater.is_finished():
            pace()
            if not (step := inflater.process(data, output_buffer_limit=_BROTLI_OUTPUT)):
                break
            output += step
            data = b""
    except brotli.error:
        raise _Broken from None
    if len(output) <= limit and not inflater.is_finished():
        raise _Broken
    return bytes(output)


_DECODERS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}
