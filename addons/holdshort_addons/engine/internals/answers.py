"""Reads an origin's answer as leniently as curl and browsers do, and repairs its headers.

h11 and mitmproxy are stricter. An answer may also change HTTP version on its way, and HTTP/2
clients refuse much that HTTP/1 allows. Never use this for requests. It is safe for answers because
each is framed afresh for the client.
"""

import re
from collections.abc import Iterable

import h11
from h11._receivebuffer import ReceiveBuffer
from mitmproxy import http

from holdshort.request.http import Headers
from holdshort_addons.engine import heads
from holdshort_addons.engine.internals.headers import encode

MAX_ANSWER_HEAD_BYTES = 300 << 10
"""curl's limit. Chromium's is a little lower."""

_TOKEN = frozenset(heads.TOKEN_BYTES.decode())
_CONTROLS_TO_SPACES = {code: " " for code in (*range(0x20), 0x7F) if code != ord("\t")}
_NOT_TRAILERS = (*heads.HOP_BY_HOP, "content-length")

_STATUS_LINE = re.compile(rb"\s*(HTTP/\d(?:\.\d)?)\s+([1-9]\d\d)(?!\d)(.*)", re.IGNORECASE)
_CHUNK_SIZE = re.compile(rb"([0-9a-f]{1,20})[ \t]*(?:;.*)?", re.IGNORECASE)
_COMPRESSIONS = frozenset({"gzip", "x-gzip", "deflate", "compress", "x-compress", "br", "zstd"})
_MAX_LINES = 5000
_CLOSE = ("Connection", "close")


def clean_text(text: str) -> str:
    """Raises ValueError for the two characters that curl and browsers refuse too."""
    if not text.isprintable():
        if "\0" in text or "\n" in text:
            raise ValueError("NUL or a line break")
        text = text.translate(_CONTROLS_TO_SPACES)
    return text.strip(" \t")


def clean_headers(fields: Iterable[tuple[str, str]]) -> Headers:
    """Drops fields that an HTTP/2 client would refuse by name. Raises ValueError."""
    return tuple(
        [
            (name, clean_text(value))
            for name, value in fields
            if name and _TOKEN.issuperset(name) and name.lower() != "te"
        ]
    )


def clean_trailers(fields: Headers) -> Headers:
    """Holdshort's own go too: gRPC reads "not sent" from trailers. Raises ValueError."""
    return heads.without_prefix(heads.without(clean_headers(fields), *_NOT_TRAILERS), "holdshort-")


def with_one_length(headers: Headers, method: str, status: int) -> Headers:
    """Leaves at most one Content-Length, a plain number. Raises ValueError if it is in doubt."""
    match heads.values(headers, "content-length"):
        case []:
            return headers
        case [digits] if digits.isdecimal() and str(int(digits)) == digits and status != 204:
            return headers
    items = [item.removeprefix("+") for item in heads.tokens(headers, "content-length")]
    lengths = {int(item) if item.isdecimal() else None for item in items}
    others = heads.without(headers, "content-length")
    if len(lengths) == 1 and None not in lengths and status != 204:
        return (*others, ("Content-Length", str(lengths.pop())))
    if lengths and not heads.is_bodiless(method, status):
        raise ValueError("unusable Content-Length")
    return others


def read_head(lines: list[bytes], method: str) -> http.Response:
    """An answer with at most one of Content-Length and chunked. Raises ValueError."""
    if not (found := _STATUS_LINE.fullmatch(lines[0])):
        raise ValueError("no status line")
    version, status, reason = found[1].upper(), int(found[2]), found[3]
    headers = read_fields(lines[1:])
    if status >= 200:
        headers = _with_one_framing(headers, method, status)
    return http.Response(version, status, reason, encode(headers), None, None, 0, None)


def read_fields(lines: list[bytes]) -> Headers:
    """Joins folded lines, and drops lines that have no name. Raises ValueError."""
    if len(lines) > _MAX_LINES:
        raise ValueError("too many header lines")
    fields = [("", [b""])]
    for line in lines:
        if line.startswith((b" ", b"\t")):
            fields[-1][1].append(line.strip())
        else:
            name, colon, value = line.partition(b":")
            fields.append((name.rstrip(b" \t").decode("latin-1") if colon else "", [value.strip()]))
    return tuple(
        [(name, b" ".join(parts).strip().decode("latin-1")) for name, parts in fields if name]
    )


def _with_one_framing(headers: Headers, method: str, status: int) -> Headers:
    given = heads.values(headers, "transfer-encoding") + heads.values(headers, "content-length")
    codings = heads.tokens(headers, "transfer-encoding")
    if not (_COMPRESSIONS.isdisjoint(codings) or heads.is_bodiless(method, status)):
        raise ValueError("the client would get compressed bytes with no label")
    headers = heads.without(headers, "transfer-encoding")
    if "chunked" in codings:
        headers = (*heads.without(headers, "content-length"), ("Transfer-Encoding", "chunked"))
    else:
        headers = with_one_length(headers, method, status)
    # If the origin may have meant another end, the rest must not be read as the next answer.
    is_in_doubt = len(given) > 1 or codings not in ([], ["chunked"])
    has_stray_body = status == 204 and given not in ([], ["0"])
    return (*headers, _CLOSE) if is_in_doubt or has_stray_body else headers


class ChunkReader:
    """Like h11's ChunkedReader, but a line may end in a bare LF, and trailers may be untidy."""

    def __init__(self) -> None:
        self.trailers: Headers = ()
        self._left = 0
        self._after_data = self._after_last = False

    def __call__(self, buffer: ReceiveBuffer) -> h11.Data | h11.EndOfMessage | None:
        while not (self._left or self._after_last):
            if (line := _take_line(buffer)) is None:
                return None
            if self._after_data and not line:
                self._after_data = False
            elif not self._after_data and (found := _CHUNK_SIZE.fullmatch(line)):
                self._left = int(found[1], 16)
                self._after_data, self._after_last = True, not self._left
            else:
                raise h11.RemoteProtocolError("malformed chunk")
        if self._after_last:
            if (lines := buffer.maybe_extract_lines()) is None:
                return None
            self.trailers = read_fields([bytes(line) for line in lines])
            return h11.EndOfMessage()
        if (data := buffer.maybe_extract_at_most(self._left)) is None:
            return None
        self._left -= len(data)
        return h11.Data(data=bytes(data))

    def read_eof(self) -> None:
        raise h11.RemoteProtocolError("closed before the last chunk")


def _take_line(buffer: ReceiveBuffer) -> bytes | None:
    line = buffer.maybe_extract_at_most(buffer._data.find(b"\n") + 1)
    return bytes(line).removesuffix(b"\n").removesuffix(b"\r") if line else None
