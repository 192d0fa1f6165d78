"""Undoes the aws-chunked framing of a streamed upload."""

import re

from holdshort.request.formats import limits
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.http import Request

HEADERS = ("content-encoding", "x-amz-content-sha256")
"""Either can say that a body is framed."""

# Anchored and bounded. Strict, since an origin that ignores the framing reads it as content.
_CHUNK = re.compile(rb"([0-9a-fA-F]{1,16})(?:;chunk-signature=[0-9a-fA-F*]{1,256})?\r\n")
_TRAILER = re.compile(rb"(?:x-amz-[\w-]{1,64}: ?[\w+/=*]{1,256}\n?\r\n){0,8}(?:\r\n)?", re.I)


def is_framed(request: Request) -> bool:
    return "aws-chunked" in request.header("content-encoding").lower() or request.header(
        "x-amz-content-sha256"
    ).startswith("STREAMING-")


def unframe(data: bytes) -> bytes:
    chunks: list[memoryview] = []
    at = 0
    while found := _CHUNK.match(data, at):
        start, size = found.end(), int(found[1], 16)
        if size == 0 and _TRAILER.fullmatch(data, start):
            return b"".join(chunks)
        at = start + size + 2
        if size == 0 or data[at - 2 : at] != b"\r\n":
            break
        chunks.append(memoryview(data)[start : start + size])
        limits.check_count(len(chunks), limits.MAX_FIELDS, "chunks")
    raise Unreadable("The body's aws-chunked framing is broken.")


def unframe_start(data: bytes) -> bytes:
    """The content in the first bytes of a body, which may end in mid-chunk."""
    content, at = bytearray(), 0
    while (found := _CHUNK.match(data, at)) and (size := int(found[1], 16)):
        content += data[found.end() : found.end() + size]
        at = min(found.end() + size + 2, len(data))
    # Tiny chunks could push the content out of sight.
    if len(content) * 2 < len(data):
        raise Unreadable("The body's aws-chunked framing is broken, or its chunks are tiny.")
    return bytes(content)
