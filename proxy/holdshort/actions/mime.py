"""Reads a MIME message, under limits that keep the standard library's parser quick."""

import codecs
from collections.abc import Iterable
from dataclasses import dataclass, replace
from email.errors import MessageError
from email.header import decode_header
from email.message import Message
from email.parser import Parser
from email.policy import Policy
from email.utils import getaddresses
from typing import Self

from holdshort.actions.encoding import Unreadable
from holdshort.base.units import format_size

MAX_BYTES = 40 << 20
MAX_LINES = 600_000
MAX_PARTS = 200
MAX_DEPTH = 10
MAX_HEADERS = 500
MAX_HEADER_BYTES = 32 << 10
MAX_TEXT = 1 << 20
"""Characters of the text that are kept."""
_MAX_CONTENT_HEADER_BYTES = 2 << 10
_MAX_SUBJECT = 2000
_NOT_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape"}


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    media_type: str
    size: int


@dataclass(frozen=True, slots=True)
class Mail:
    sender: str
    to: tuple[str, ...]
    cc: tuple[str, ...]
    bcc: tuple[str, ...]
    subject: str
    text: str
    """The plain text parts, or the HTML ones where there are none."""
    attachments: tuple[Attachment, ...]
    doubt: str | None = None
    """A sentence on why a mail server may read the headers otherwise. It quotes nothing."""

    @property
    def recipients(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.to + self.cc + self.bcc))

    def with_envelope(self, recipients: Iterable[str]) -> Self:
        """Those whom the envelope names and the headers do not are blind copies."""
        named = set(self.recipients)
        extra = [each for each in _addresses(recipients)[0] if each not in named]
        return replace(self, bcc=self.bcc + tuple(dict.fromkeys(extra)))


def parse_mail(content: bytes) -> Mail:
    """Raises Unreadable past a limit."""
    return mail_of(parse_message(content))


def parse_message(content: bytes) -> Message:
    """The tree of parts, with one character for each byte. Raises Unreadable past a limit."""
    if len(content) > MAX_BYTES:
        raise Unreadable(f"The mail is over {format_size(MAX_BYTES)}.")
    if content.count(b"\n") + content.count(b"\r") - content.count(b"\r\n") > MAX_LINES:
        raise Unreadable(f"The mail has more than {MAX_LINES:,} lines.")
    parts = 0

    def new_part(policy: Policy | None = None) -> Message:
        nonlocal parts
        if (parts := parts + 1) > MAX_PARTS:
            raise Unreadable(f"The mail has more than {MAX_PARTS} parts.")
        return _Part()

    try:
        return Parser(new_part).parsestr(content.decode("latin-1"))
    except (MessageError, ValueError, TypeError, LookupError):
        raise Unreadable("The mail is not valid MIME.") from None


def mail_of(message: Message) -> Mail:
    try:
        return _mail(message)
    except (MessageError, ValueError, TypeError, LookupError):
        raise Unreadable("The mail is not valid MIME.") from None


def children(part: Message) -> list[Message]:
    payload = part.get_payload() if part.is_multipart() else []
    return [each for each in payload if isinstance(each, Message)]


def content_of(part: Message) -> bytes:
    """With the transfer encoding undone."""
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


class _Part(Message):
    """Refuses, while the parser builds it, what would take the parser too long."""

    depth = 0

    def attach(self, payload: Message | str) -> None:
        if self.depth >= MAX_DEPTH:
            raise Unreadable(f"The mail is nested more than {MAX_DEPTH} deep.")
        if isinstance(payload, _Part):
            payload.depth = self.depth + 1
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        content = name.lower().startswith("content-")
        limit = _MAX_CONTENT_HEADER_BYTES if content else MAX_HEADER_BYTES
        if len(value) > limit:
            raise Unreadable(f"A header of the mail is over {format_size(limit)}.")
        if len(self) >= MAX_HEADERS:
            raise Unreadable(f"The mail has more than {MAX_HEADERS} headers.")
        super().set_raw(name, value)


def _mail(message: Message) -> Mail:
    def header(*names: str) -> list[str]:
        return [_decode(each.encode("latin-1")) for n in names for each in message.get_all(n, [])]

    senders, _ = _addresses(header("from"))
    # `sendmail -t` delivers to the Resent- headers.
    (to, cc, bcc), sound = zip(
        *(_addresses(header(name, f"resent-{name}")) for name in ("to", "cc", "bcc")), strict=True
    )
    subjects = header("subject")
    texts: dict[str, list[str]] = {"text/plain": [], "text/html": []}
    attachments = []
    for part in _leaves(message):
        name, kind, content = part.get_filename(), part.get_content_type(), content_of(part)
        if kind in texts and not name and part.get_content_disposition() != "attachment":
            texts[kind].append(_decode(content[: 4 * MAX_TEXT], part.get_content_charset()))
        else:
            attachments.append(Attachment(_words(name or ""), kind, len(content)))
    doubt = None
    if not all(sound):
        doubt = "The mail has a list of recipients that does not parse."
    elif len(subjects) > 1 or len(header("from")) > 1:
        doubt = "The mail has more than one From or Subject."
    elif any(type(defect).__name__ in _HEADER_DEFECTS for defect in message.defects):
        doubt = "The mail has a broken header, after which a server may find more recipients."
    text = "\n".join(texts["text/plain"] or texts["text/html"])[:MAX_TEXT]
    subject = _words(subjects[0]) if subjects else ""
    return Mail(", ".join(senders), to, cc, bcc, subject, text, tuple(attachments), doubt)


_HEADER_DEFECTS = {
    "MissingHeaderBodySeparatorDefect",
    "FirstHeaderLineIsContinuationDefect",
    "InvalidHeaderDefect",
}


def _leaves(message: Message) -> list[Message]:
    return [part for part in message.walk() if not part.is_multipart()]


def _addresses(values: Iterable[str]) -> tuple[tuple[str, ...], bool]:
    """The bare addresses, and whether every value parsed. One that did not is kept whole."""
    values = [" ".join(value.split()).strip(", ") for value in values]
    if sum(map(len, values)) > 4 * MAX_HEADER_BYTES:
        raise Unreadable(f"The mail's addresses are over {format_size(4 * MAX_HEADER_BYTES)}.")
    found, sound = [], True
    for value in values:
        try:
            addresses = [address for _, address in getaddresses([value]) if address]
        except RecursionError:
            addresses = []
        if "@" in value and not addresses:
            addresses, sound = [value], False
        found += addresses
    return tuple(found), sound


def _words(value: str) -> str:
    """A header's text, with its encoded words decoded."""
    value = " ".join(value[:_MAX_SUBJECT].split())
    try:
        pieces = decode_header(value)
    except MessageError:
        return value
    return "".join(
        piece if isinstance(piece, str) else _piece(piece, charset) for piece, charset in pieces
    )


def _piece(piece: bytes, charset: str | None) -> str:
    # decode_header hands back the text between encoded words in this codec.
    if charset:
        return _decode(piece, charset)
    return piece.decode("raw-unicode-escape", "replace").encode(errors="replace").decode()


def _decode(content: bytes, charset: str | None = None) -> str:
    try:
        if charset and codecs.lookup(charset).name not in _NOT_CHARSETS:
            return content.decode(charset, "replace")
    except (LookupError, ValueError):
        pass
    return content.decode(errors="replace")
