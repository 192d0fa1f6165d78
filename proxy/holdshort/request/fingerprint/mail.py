"""A MIME message, less its Date, the random half of its Message-ID and its boundaries."""

import base64

import re2

from holdshort.request.fingerprint.multipart import boundary_of
from holdshort.request.fingerprint.outline import Outline
from holdshort.request.formats.mime import MAX_DEPTH, MAX_HEADER_BYTES, MAX_PARTS

_BLANK_LINE = re2.compile(rb"(?:^|\n)\r?\n")
_FIELD = re2.compile(rb"[^\n]*\n(?:[ \t][^\n]*\n)*")
_DATE = re2.compile(
    rb"(?i)date: (?:[a-z]{3}, )?\d\d? [a-z]{3} \d{4} [\d:]{5,8} (?:[+-]\d{4}|GMT)"
    rb"(?: \([a-z]{1,5}\))?\r?\n"
)
_MESSAGE_ID = re2.compile(rb"(?i)message-id:(?:\r?\n)? <[\w.$+=-]{1,128}(@[\w.-]{1,255})>\r?\n")
_URL_SAFE = str.maketrans("-_", "+/")


def from_base64(text: str) -> Outline | None:
    digits = text.translate(_URL_SAFE).replace("\r", "").replace("\n", "").rstrip("=")
    try:
        return outline(base64.b64decode(digits + "=" * (-len(digits) % 4), validate=True))
    except ValueError:
        return None


def outline(message: bytes) -> Outline:
    return _Walk().entity(message, 0)


def of_upload(part: bytes) -> Outline:
    """One part of a multipart request, which may be the message."""
    head, body = _split(part.lstrip(b"\r\n"))
    kind = head.lower()
    is_message = b"\ncontent-type: message/rfc822" in b"\n" + kind or b'; name="message"' in kind
    return (part[: len(part) - len(body)], outline(body)) if is_message else part


class _Walk:
    def __init__(self) -> None:
        self._room = MAX_PARTS

    def entity(self, content: bytes, depth: int) -> Outline:
        self._room -= 1
        if depth > MAX_DEPTH or self._room < 0:
            return content
        head, body = _split(content)
        fields: list[bytes] = _FIELD.findall(head)
        kept: list[Outline] = [_stable(field) if depth == 0 else field for field in fields]
        types = [at for at, field in enumerate(fields) if field[:12].lower() == b"content-type"]
        if len(types) == 1:
            name, _, value = fields[types[0]].decode("latin-1").partition(":")
            if (boundary := boundary_of(value)) and (pieces := boundary.split(body)):
                kept[types[0]] = name, boundary.around
                parts = (self._part(piece, depth + 1) for piece in pieces[1:-1])
                return tuple(kept), (pieces[0], *parts, pieces[-1])
        return tuple(kept), body

    def _part(self, piece: bytes, depth: int) -> Outline:
        newline, _, content = piece.partition(b"\n")
        return newline, self.entity(content, depth)


def _split(content: bytes) -> tuple[bytes, bytes]:
    """The head with its blank line, and the body. With no head in sight, it is all body."""
    end = found.end() if (found := _BLANK_LINE.search(content[:MAX_HEADER_BYTES])) else 0
    return content[:end], content[end:]


def _stable(field: bytes) -> Outline:
    if _DATE.fullmatch(field):
        return ("date",)
    return ("message-id", found[1]) if (found := _MESSAGE_ID.fullmatch(field)) else field
