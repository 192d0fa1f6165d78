"""Texts that lie escaped or encoded in another, such as a file in a JSON string or in base64."""

import re
from binascii import a2b_base64
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from holdshort.request.base64_text import TEXT_GROUP_START
from holdshort.request.scanning import Pattern, Span

_BACKSLASH = re.compile(rb"\\(?:u[0-9a-fA-F]{4}|.)")
_PERCENT = re.compile(rb"%[0-9a-fA-F]{2}|\+")
_SIMPLE = {b"\\n": b"\n", b"\\r": b"\r", b"\\t": b"\t", b"+": b" "}
_ENCODED_VALUE = Pattern(r"=[^&=%+]*[%+][^&]*")
_PART_CONTENT = Pattern(r"(?s)\r\n\r\n.*?\r\n--")
_SPACE = Pattern(r"\s")
_QUOTED_PRINTABLE = re.compile(rb"=(?:[0-9A-F]{2}|\r?\n)")
_QUOTED_PRINTABLE_PART = Pattern(
    r"(?i:content-transfer-encoding: *quoted-printable)\r?\n(?:[^\r\n]+\r?\n)*\r?\n"
    r"(?s:.*?)(?:\n--|$)"
)

# Digits and line breaks, also as JSON and forms escape them. After a break, `--` is a boundary.
_ESCAPED_DIGIT = r"\\/|\\u002[BbFf]|%2[BbFf]"
_DIGIT = rf"(?:[\w+/-]|{_ESCAPED_DIGIT})"
_BREAK = r"(?:\r?\n|(?:\\{1,2}r)?\\{1,2}n|(?:%0D)?%0A) *"
_GROUP_OF_TEXT = rf"{TEXT_GROUP_START}{_DIGIT}"
BASE64 = Pattern(
    rf"(?:\b(?:{_GROUP_OF_TEXT}){{3}}"
    rf"|(?:[\w+/-]{{4}}(?:{_BREAK})?)?(?:{_GROUP_OF_TEXT}(?:{_BREAK})?){{5}}{_GROUP_OF_TEXT})"
    rf"(?:{_DIGIT}|{_BREAK}-?(?:[\w+/]|{_ESCAPED_DIGIT}))*"
)
"""From where it reads as ASCII, which tells where its groups of four begin, to its end."""
_BASE64_ESCAPE = re.compile(f"{_ESCAPED_DIGIT}|{_BREAK}".encode())
_BASE64_BREAK = re.compile(_BREAK.encode())
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_SAMPLED_DIGITS = 4096


@dataclass(frozen=True, slots=True)
class Inner:
    raw: bytes
    start: int
    escape: re.Pattern[bytes] | None = None

    @property
    def text(self) -> bytes:
        return self.escape.sub(self._unescaped, self.raw) if self.escape else self.raw

    def outside(self, spans: list[Span]) -> Iterator[Span]:
        """Where these spans of its text lie in the outer one."""
        places, extra = [], [0]
        for found in self.escape.finditer(self.raw) if self.escape and spans else ():
            places.append(found.start() - extra[-1])
            extra.append(extra[-1] + len(found[0]) - len(self._unescaped(found)))
        for span in spans:
            start, end = (self.start + at + extra[bisect_left(places, at)] for at in span)
            yield start, end

    def _unescaped(self, found: re.Match[bytes]) -> bytes:
        escape = found[0]
        if len(escape) <= 2:
            return _SIMPLE.get(escape, escape[-1:])
        return bytes([min(int(escape.lstrip(b"%=\\u"), 16), 0xFF)])


class QuotedPrintable(Inner):
    def _unescaped(self, found: re.Match[bytes]) -> bytes:
        return b"" if found[0].endswith(b"\n") else super()._unescaped(found)


class Base64(Inner):
    @property
    def text(self) -> bytes:
        digits = super().text.translate(_URL_SAFE, delete=b"%\\\r")  # of an escape that is cut
        return a2b_base64((digits[:-1] if len(digits) % 4 == 1 else digits) + b"==")

    def outside(self, spans: list[Span]) -> Iterator[Span]:
        """Each ends where it stops being text, since a word on the next line passes for digits."""
        text = self.text if spans else b""
        digits = []
        for start, end in spans:
            try:
                text[start:end].decode()
            except UnicodeDecodeError as error:
                end = start + error.start
            if end > start:
                digits.append((start * 4 // 3, (end * 4 + 2) // 3))
        return super().outside(digits)

    def _unescaped(self, found: re.Match[bytes]) -> bytes:
        return b"" if _BASE64_BREAK.match(found[0]) else super()._unescaped(found)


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


def quoted_printable(data: bytes) -> Iterator[Inner]:
    for start, end in _QUOTED_PRINTABLE_PART.extents(data):
        yield QuotedPrintable(data[start:end], start, _QUOTED_PRINTABLE)


def in_base64(data: bytes) -> Iterator[Inner]:
    """But for binary files, which have a NUL near their start."""
    for start, end in BASE64.extents(data):
        sample = data[start : min(end, start + _SAMPLED_DIGITS)]
        if b"\0" not in Base64(sample, start, _BASE64_ESCAPE).text:
            yield Base64(data[start:end], start, _BASE64_ESCAPE)
