"""Splits at a boundary, but only where any parser would split at the same places."""

from dataclasses import dataclass

import re2

from holdshort.request.fingerprint.sigv4 import signature_of
from holdshort.request.http import Request

_MOST_PARTS = 1000
# No equals sign after a word, or a lax parser could find another parameter inside it.
_WORD = r"[=_-]*[\w.+/-]+=*"
_PARAMETER = re2.compile(
    rf'(?is)(\s*multipart/[a-z-]+\s*(?:;\s*[a-z-]+=(?:[\w./+-]+|"[\w./+<>@-]*")\s*)*;\s*boundary=)'
    rf'(?:"({_WORD})"|({_WORD}))(\s*(?:;.*)?)'
)
_LONGEST_BOUNDARY = 70


@dataclass(frozen=True, slots=True)
class Boundary:
    word: bytes
    around: tuple[str, str]
    """The Content-Type before it and after it."""

    def split(self, body: bytes) -> list[bytes] | None:
        """The preamble, each part with its line ends, and the close. They are the whole body."""
        delimiter = b"--" + self.word
        if not 2 <= body.count(delimiter) <= _MOST_PARTS:
            return None
        preamble, *parts, close = pieces = body.split(delimiter)
        newline = b"\r\n" if parts[0].startswith(b"\r\n") else b"\n"
        # Anywhere but on a line of its own, the boundary is content.
        is_plain = (
            (not preamble or preamble.endswith(newline))
            and all(part.startswith(newline) and part.endswith(newline) for part in parts)
            and close.rstrip(b"\r\n") == b"--"
        )
        return pieces if is_plain else None


def boundary_of(content_type: str) -> Boundary | None:
    if not (content_type.isascii() and (found := _PARAMETER.fullmatch(content_type))):
        return None
    word, around = found[2] or found[3], (found[1], found[4])
    if len(word) > _LONGEST_BOUNDARY or "".join(around).lower().count("boundary") != 1:
        return None
    return Boundary(word.encode(), around)


def boundary_in(request: Request) -> Boundary | None:
    """The request's boundary, if its body splits plainly at it."""
    if len(request.values("content-type")) != 1 or request.header("content-encoding"):
        return None
    if request.large_body:
        return None
    if request.method == "PUT" and signature_of(request):
        return None  # An object store keeps the boundary as content.
    boundary = boundary_of(request.header("content-type"))
    return boundary if boundary and boundary.split(request.content) else None
