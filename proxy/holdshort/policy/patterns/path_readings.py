"""The ways in which an origin could read a path.

Servers and the proxies before them each tidy a path, in no agreed order, so the readings are
everything that the steps below can reach from the path as sent.
"""

from collections.abc import Callable
from itertools import product
from string import ascii_letters, digits, hexdigits

MAX_READINGS = 256
_MAX_TOTAL_BYTES = 256 << 10

type Segments = list[str]


class TooManyReadings(Exception):
    """The request has too many readings to judge in good time."""


def _escapes(*, but: str) -> dict[bytes, bytes]:
    pairs = ("".join(pair) for pair in product(hexdigits, repeat=2))
    return {pair.encode(): bytes.fromhex(pair) for pair in pairs if chr(int(pair, 16)) not in but}


# No origin can tell these from the character itself: a space, an accent, an @.
_INERT = _escapes(but=ascii_letters + digits + "-._~:/\\;%?#\0")
_TEXT = _escapes(but="/\\;%?#\0")
_ALL_BUT_SLASH = _escapes(but="/?#")
_SLASH = {b"2f": b"/", b"2F": b"/"}


def _decode(path: bytes, escapes: dict[bytes, bytes]) -> bytes:
    first, *rest = path.split(b"%")
    return first + b"".join(
        escapes[part[:2]] + part[2:] if part[:2] in escapes else b"%" + part for part in rest
    )


def _without_parameters(path: bytes) -> bytes:
    return b"/".join(segment.partition(b";")[0] for segment in path.split(b"/"))


def _without_dot_segments(path: bytes) -> bytes:
    kept: list[bytes] = []
    for segment in path.split(b"/")[1:]:
        if segment == b"..":
            del kept[-1:]
        elif segment != b".":
            kept.append(segment)
    return b"/" + b"/".join(kept)


# What a step looks for, what it does, and what it does in words.
_STEPS: tuple[tuple[bytes, Callable[[bytes], bytes], str], ...] = (
    (b"%", lambda path: _decode(path, _TEXT), "decodes percent escapes"),
    (b"%", lambda path: _decode(path, _ALL_BUT_SLASH), "decodes percent escapes"),
    (b"%2", lambda path: _decode(path, _SLASH), "takes %2F for a slash"),
    (b"\\", lambda path: path.replace(b"\\", b"/"), "takes a backslash for a slash"),
    (b";", _without_parameters, "drops ;parameters"),
    (b";", lambda path: path.partition(b";")[0], "ends the path at a semicolon"),
    (b"//", lambda path: b"/" + b"/".join(filter(None, path.split(b"/"))), "merges slashes"),
    (b"/.", _without_dot_segments, "resolves dot segments"),
    (b"#", lambda path: path.partition(b"#")[0], "drops a #fragment"),
    (b"\0", lambda path: path.partition(b"\0")[0], "ends the path at a NUL"),
)


def readings(path: str) -> list[tuple[Segments, tuple[str, ...]]]:
    """Each reading, with what an origin would do to reach it. The literal one is first."""
    if path.isascii() and not (
        "%" in path or "/." in path or "//" in path or ";" in path or "\\" in path or "#" in path
    ):
        return [(split(path), ())]
    literal = _decode(path.encode("latin-1", "replace"), _INERT)
    found: dict[bytes, tuple[str, ...]] = {literal: ()}
    queue = [literal]
    allowed = min(MAX_READINGS, max(_MAX_TOTAL_BYTES // len(literal), 4))
    for reading in queue:
        for sign, step, words in _STEPS:
            if sign in reading and (result := step(reading)) not in found:
                found[result] = tuple(dict.fromkeys((*found[reading], words)))
                queue.append(result)
        if len(queue) > allowed:
            raise TooManyReadings
    return [(split(each.decode(errors="replace")), how) for each, how in found.items()]


def split(path: str) -> Segments:
    path = path.removeprefix("/").rstrip("/")
    return path.split("/") if path else []


def decode_literal(text: str) -> str:
    """A pattern's literal text, spelt as the decoded reading would have it."""
    return _decode(text.encode(), _TEXT).decode(errors="replace")


def as_read(text: str) -> str:
    """A part of a path, spelt as the literal reading would have it."""
    return _decode(text.encode(), _INERT).decode(errors="replace")


def fold(text: str) -> str:
    """Folds case by way of upper case, as some servers do: a dotless i then equals an i."""
    return text.upper().casefold()
