"""Server-sent events, cut apart so that most can be passed on byte for byte."""

import re
from dataclasses import dataclass
from typing import Self

KEEP_ALIVE = b": waiting for a person\n\n"

_BLANK_LINE = re.compile(rb"(?:\r\n|\r(?!\n)|\n){2}")
_LONGEST_ENDING = 4


@dataclass(frozen=True, slots=True)
class ServerSentEvent:
    raw: bytes

    @classmethod
    def of(cls, data: bytes) -> Self:
        return cls(b"event: message\n").with_data(data)

    @property
    def data(self) -> bytes:
        return b"\n".join(line[5:].removeprefix(b" ") for line in self._lines() if _is_data(line))

    def with_data(self, data: bytes) -> Self:
        """Its name and id stay, so that a client can still resume after it."""
        kept = [line for line in self._lines() if line and not _is_data(line)]
        lines = [*kept, *(b"data: " + line for line in data.splitlines())]
        return type(self)(b"".join(line + b"\n" for line in lines) + b"\n")

    def _lines(self) -> list[bytes]:
        return self.raw.removeprefix(b"\xef\xbb\xbf").splitlines()


class Splitter:
    def __init__(self) -> None:
        self.pending = bytearray()

    def feed(self, chunk: bytes) -> list[ServerSentEvent]:
        """The events that this chunk completes. Their bytes and `pending` add up to the stream."""
        start = max(len(self.pending) - _LONGEST_ENDING, 0)
        self.pending += chunk
        ends = [found.end() for found in _BLANK_LINE.finditer(self.pending, start)]
        events = [
            ServerSentEvent(bytes(self.pending[a:b]))
            for a, b in zip([0, *ends], ends, strict=False)
        ]
        del self.pending[: ends[-1] if ends else 0]
        return events


def _is_data(line: bytes) -> bool:
    return line.startswith(b"data:")
