"""Texts that lie escaped in another, such as a file in a JSON string or SQL in a form's field."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from holdshort.request.scanning import Pattern, Span

_BACKSLASH = re.compile(rb"\\(?:u[0-9a-fA-F]{4}|.)")
_PERCENT = re.compile(rb"%[0-9a-fA-F]{2}|\+")
_SIMPLE = {b"\\n": b"\n", b"\\r": b"\r", b"\\t": b"\t", b"+": b" "}
_ENCODED_VALUE = Pattern(r"=[^&=%+]*[%+][^&]*")
_PART_CONTENT = Pattern(r"(?s)\r\n\r\n.*?\r\n--")
_SPACE = Pattern(r"\s")


@dataclass(frozen=True, slots=True)
class Inner:
    raw: bytes
    start: int
    escape: re.Pattern[bytes] | None = None

    @property
    def text(self) -> bytes:
        """With one byte for each escape."""
        return self.escape.sub(_unescaped, self.raw) if self.escape else self.raw

    def outside(self, spans: list[Span]) -> Iterator[Span]:
        """Where these spans of its text lie in the outer one."""
        places, extra = [], [0]
        for found in self.escape.finditer(self.raw) if self.escape and spans else ():
            places.append(found.start() - extra[-1])
            extra.append(extra[-1] + len(found[0]) - 1)
        for span in spans:
            start, end = (self.start + at + extra[bisect_left(places, at)] for at in span)
            yield start, end


def strings(data: bytes, quoted: Pattern) -> Iterator[Inner]:
    """`quoted` finds those that are wanted, with their quotes."""
    for start, end in quoted.extents(data):
        yield Inner(data[start + 1 : end - 1], start + 1, _BACKSLASH)


def form_values(data: bytes) -> Iterator[Inner]:
    if not _SPACE.occurs(data.strip()):
        for start, end in _ENCODED_VALUE.extents(data):
            yield Inner(data[start + 1 : end], start + 1, _PERCENT)


def parts(data: bytes) -> Iterator[Inner]:
    if data.startswith(b"--"):
        for start, end in _PART_CONTENT.extents(data):
            yield Inner(data[start + 4 : end - 4], start + 4)


def _unescaped(found: re.Match[bytes]) -> bytes:
    escape = found[0]
    if len(escape) <= 2:
        return _SIMPLE.get(escape, escape[-1:])
    return bytes([min(int(escape.lstrip(b"%\\u"), 16), 0xFF)])
