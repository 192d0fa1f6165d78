"""Reads a MIME message, under limits that keep the standard library's parser quick."""

import codecs
import mimetypes
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from email.errors import MessageError
from email.header import decode_header
from email.message import Message
from email.parser import Parser
from email.policy import Policy
from email.utils import getaddresses
from pathlib import PurePosixPath
from typing import Self

from holdshort.base.text import clip
from holdshort.base.units import format_size
from holdshort.request.formats.encoding import Unreadable

MAX_BYTES = 40 << 20
MAX_LINES = 600_000
MAX_PARTS = 200
MAX_DEPTH = 10
MAX_HEADERS = 500
MAX_HEADER_BYTES = 32 << 10
MAX_TEXT = 1 << 20
"""Characters of the text that are kept."""
_MAX_CONTENT_HEADER_BYTES = 2 << 10
_MAX_WORDS = 2000
# An encoded mail inside a mail is parsed anew, to this depth.
_MAX_REPARSES = 2
_BODY_TYPES = ("text/plain", "text/html")
_NOT_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape"}


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    media_type: str
    size: int


@dataclass(frozen=True, slots=True)
class MimePart:
    media_type: str
    size: int
    name: str | None = None
    """None for a part of the body. An attachment's may be empty."""
    text: str | None = None
    """If it is text, its first MAX_TEXT characters."""
    mail: "Mail | None" = None
    """If it is an attached mail."""


@dataclass(frozen=True, slots=True)
class Mail:
    sender: str
    to: tuple[str, ...]
    cc: tuple[str, ...]
    bcc: tuple[str, ...]
    subject: str
    parts: tuple[MimePart, ...]
    headers: tuple[tuple[str, str], ...] = ()
    """All of them, with their encoded words left as they are."""
    loose_text: str = ""
    """What stands before or after the parts of a multipart, where mail clients show nothing."""
    doubt: str | None = None
    """A sentence on why a mail server may read the headers otherwise. It quotes nothing."""

    @property
    def text(self) -> str:
        """The body's plain parts, or its HTML ones where it has none. Then attached mails' text."""
        body = [each for each in self.parts if each.name is None]
        own = [each for each in body if each.media_type == "text/plain"] or body
        attached = (each.mail.text for each in self.parts if each.mail)
        return "\n".join((*(each.text or "" for each in own), *attached))[:MAX_TEXT]

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        """With those of attached mails."""
        found: list[Attachment] = []
        for part in self.parts:
            if part.name is not None:
                found.append(Attachment(part.name, part.media_type, part.size))
            found += part.mail.attachments if part.mail else ()
        return tuple(found)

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
    parts, line_end = 0, 2 if content.endswith(b"\r", 0, content.find(b"\n")) else 1

    def new_part(policy: Policy | None = None) -> Message:
        nonlocal parts
        if (parts := parts + 1) > MAX_PARTS:
            raise Unreadable(f"The mail has more than {MAX_PARTS} parts.")
        part = _Part()
        part.line_end = line_end
        return part

    try:
        return Parser(new_part).parsestr(content.decode("latin-1"))
    except (MessageError, ValueError, TypeError, LookupError):
        raise Unreadable("The mail is not valid MIME.") from None


def mail_of(message: Message, reparses: int = _MAX_REPARSES) -> Mail:
    try:
        return _mail(message, reparses)
    except (MessageError, ValueError, TypeError, LookupError):
        raise Unreadable("The mail is not valid MIME.") from None


def part_of(
    content: bytes,
    media_type: str,
    name: str | None,
    charset: str | None = None,
    reparses: int = _MAX_REPARSES,
) -> MimePart:
    """Read as a mail client would, which goes by an attachment's name as well as by its type."""
    kinds = {media_type, mimetypes.types_map.get(PurePosixPath(name or "").suffix.lower(), "")}
    part = MimePart(media_type, len(content), name)
    if "message/rfc822" in kinds and reparses:
        with suppress(Unreadable):
            return replace(part, mail=mail_of(parse_message(content), reparses - 1))
    if any(each.startswith("text/") or each.endswith(("json", "/xml", "+xml")) for each in kinds):
        return replace(part, text=_decode(content[: 4 * MAX_TEXT], charset)[:MAX_TEXT])
    return part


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
    line_end = 2
    """Its length in bytes."""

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


def _mail(message: Message, reparses: int) -> Mail:
    headers = tuple((name, _decode(value.encode("latin-1"))) for name, value in message.items())

    def header(*names: str) -> list[str]:
        return [value for each in names for name, value in headers if name.lower() == each]

    senders, _ = _addresses(header("from"))
    # `sendmail -t` delivers to the Resent- headers.
    (to, cc, bcc), sound = zip(
        *(_addresses(header(name, f"resent-{name}")) for name in ("to", "cc", "bcc")), strict=True
    )
    subjects = header("subject")
    doubt = None
    if not all(sound):
        doubt = "The mail has a list of recipients that does not parse."
    elif len(subjects) > 1 or len(header("from")) > 1:
        doubt = "The mail has more than one From or Subject."
    elif any(type(defect).__name__ in _HEADER_DEFECTS for defect in message.defects):
        doubt = "The mail has a broken header, after which a server may find more recipients."
    return Mail(
        ", ".join(senders),
        to,
        cc,
        bcc,
        subject=words(subjects[0]) if subjects else "",
        parts=tuple(_parts(message, reparses)),
        headers=headers,
        loose_text="\n".join(_loose_texts(message))[:MAX_TEXT],
        doubt=doubt,
    )


_HEADER_DEFECTS = {
    "MissingHeaderBodySeparatorDefect",
    "FirstHeaderLineIsContinuationDefect",
    "InvalidHeaderDefect",
}


def _parts(part: Message, reparses: int, within: str | None = None) -> Iterator[MimePart]:
    """`within` is the name of the attachment that it is inside."""
    name, kind = words(part.get_filename() or "") or within, part.get_content_type()
    if part.get_content_disposition() == "attachment":
        name = name or ""
    if not part.is_multipart():
        name = name if kind in _BODY_TYPES else name or ""
        yield part_of(content_of(part), kind, name, part.get_content_charset(), reparses)
    elif part.get_content_maintype() == "multipart":
        for each in children(part):
            yield from _parts(each, reparses, name)
    else:
        yield from (_attached(part, each, name or "", reparses) for each in children(part))


def _attached(outer: Message, inner: Message, name: str, reparses: int) -> MimePart:
    kind = outer.get_content_type()
    encoding = outer.get("content-transfer-encoding", "").strip().lower()
    if encoding in ("base64", "quoted-printable") and not inner.is_multipart():
        # RFC 2046 forbids this, so the parser took the encoded text for a mail. Clients decode it.
        head = "".join(f"{key}: {value}\n" for key, value in inner.items())
        encoded = Message()
        encoded["content-transfer-encoding"] = encoding
        encoded.set_payload(head + "\n" * bool(head) + str(inner.get_payload()))
        return part_of(content_of(encoded), kind, name, reparses=reparses)
    return MimePart(kind, _size(inner), name, mail=_mail(inner, reparses))


def _size(part: Message) -> int:
    """As it was written. The parser keeps no offsets, and to write it anew would be slow."""
    end = part.line_end if isinstance(part, _Part) else _Part.line_end
    size = sum(len(f"{key}: {value}") + end for key, value in part.items()) + end
    if not part.is_multipart():
        return size + len(str(part.get_payload()))
    size += sum(map(_size, children(part)))
    if part.get_content_maintype() == "multipart":
        boundary = len(f"--{part.get_boundary()}")
        size += len(children(part)) * (boundary + 2 * end) + boundary + len("--")
        size += sum(len(each) + end for each in (part.preamble, part.epilogue) if each is not None)
    return size


def _loose_texts(part: Message) -> Iterator[str]:
    if part.get_content_maintype() == "multipart":
        texts = ((each or "").strip() for each in (part.preamble, part.epilogue))
        yield from (_decode(each.encode("latin-1")) for each in texts if each)
        for each in children(part):
            yield from _loose_texts(each)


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


def words(value: str) -> str:
    """A header's text, with its encoded words decoded."""
    value = clip(" ".join(value.split()), _MAX_WORDS)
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
