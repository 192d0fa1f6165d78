"""A mail in one shape, whether it came as MIME or as the fields of an API call."""

import binascii
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from typing import Any

import orjson
from python_multipart.multipart import parse_options_header

from holdshort.features.previews import addresses, values
from holdshort.request.formats import mime, multipart
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.formats.mime import Mail, MimePart
from holdshort.request.parsed import Parsed

RECIPIENTS = ("To", "Cc", "Bcc")

_ADDRESS_HEADERS = ("From", *RECIPIENTS, "Reply-To")
_ADDRESS_FIELDS = ("sender", "to", "cc", "bcc", "reply_to")
_ROUTINE_HEADERS = frozenset(
    "content-disposition content-language content-transfer-encoding content-type date message-id "
    "mime-version".split()
)
_FILE_KEYS = (
    ("filename", "name"),
    ("type", "contenttype", "content_type"),
    ("content", "contentbytes", "rawcontent"),
)
_USUAL_KINDS = ("text", "html", "text/plain", "text/html", "utf-8")
_USUAL_PREAMBLES = ("this is a multi-part message in mime format.",)


@dataclass(frozen=True, slots=True)
class MailMessage:
    addresses: Mapping[str, dict[str, str]]
    """By header, such as To: each address, and the name beside it."""
    subjects: list[str]
    parts: tuple[MimePart, ...]
    others: list[tuple[str, str]] = field(default_factory=list)
    """Other headers, and text that is in no part."""
    substitutions: list[tuple[values.FieldPath, Any]] = field(default_factory=list)
    """Each path ends with a recipient, and the text to replace."""


def of_mime(mail: Mail) -> MailMessage:
    def header(name: str) -> list[str]:
        wanted = (name.lower(), f"resent-{name.lower()}" if name in RECIPIENTS else None)
        return [" ".join(value.split()) for key, value in mail.headers if key.lower() in wanted]

    written = {name: addresses.named(header(name)) for name in _ADDRESS_HEADERS}
    for name, found in zip(RECIPIENTS, (mail.to, mail.cc, mail.bcc), strict=True):
        written[name] = {each: written[name].get(each, "") for each in found}
    shown = {*map(str.lower, _ADDRESS_HEADERS), "subject", *_ROUTINE_HEADERS}
    others = [(key, mime.words(value)) for key, value in mail.headers if key.lower() not in shown]
    if mail.loose_text and mail.loose_text.lower() not in _USUAL_PREAMBLES:
        others.append(("Outside its parts", mail.loose_text))
    return MailMessage(written, list(map(mime.words, header("subject"))), mail.parts, others)


def of_fields(fields: Mapping[str, Any], parsed: Parsed) -> MailMessage:
    """`fields` are those of a rule's `mail`."""
    body = [
        MimePart(kind, len(text), text=text[: mime.MAX_TEXT])
        for key, kind in (("text", "text/plain"), ("html", "text/html"))
        for text in _texts(fields.get(key))
    ]
    uploads = _uploads(parsed)
    files = [_attachment(each, uploads) for each in _flat(fields.get("attachments"))]
    return MailMessage(
        {
            name: addresses.named(fields.get(key))
            for name, key in zip(_ADDRESS_HEADERS, _ADDRESS_FIELDS, strict=True)
        },
        _texts(fields.get("subject")),
        (*body, *files),
        substitutions=[
            leaf for each in _flat(fields.get("substitutions")) for leaf in _substitutions(each)
        ],
    )


def values_shown(fields: Mapping[str, Any]) -> Iterator[str]:
    """The request's values that `of_fields` shows, once for each field that has them."""
    for key, value in fields.items():
        if key in _ADDRESS_FIELDS:
            found = list(_in_addresses(value))
        elif key == "attachments":
            found = [each for file in _flat(value) for each in _described(file)]
        else:
            found = list(values.scalars(value))
        yield from set(map(values.written, filter(None, found)))


def is_framing(path: values.FieldPath, value: Any) -> bool:
    """Whether this field only gives a part's type or size, which the preview shows anyway."""
    name = str(path[-1]).lower() if path else ""
    if name == "size":  # of a form's file
        return isinstance(value, int)
    return name.endswith(("type", "charset")) and str(value).lower() in _USUAL_KINDS


def _in_addresses(value: Any) -> Iterator[Any]:
    keys = (*addresses.ADDRESS_KEYS, "name")
    for each in _flat(value):
        if isinstance(each, dict):
            yield from _in_addresses([found for key, found in each.items() if key.lower() in keys])
        else:
            yield each


def _flat(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for each in value:
            yield from _flat(each)
    elif value:
        yield value


def _texts(value: Any) -> list[str]:
    return list(dict.fromkeys(map(values.written, _flat(value))))


def _substitutions(value: Any) -> Iterator[tuple[values.FieldPath, Any]]:
    if isinstance(value, str):  # in a form, it is JSON
        with suppress(orjson.JSONDecodeError):
            value = orjson.loads(value)
    return (leaf for leaf in values.leaves(value) if leaf[1] != {})


def _described(file: Any) -> list[str]:
    """An attachment's name, type and content. One that it gives under two keys is left empty."""
    if not isinstance(file, dict):
        return [values.written(file), "", ""]
    given = ([each for key, each in file.items() if key.lower() in keys] for keys in _FILE_KEYS)
    return [each[0] if len(each) == 1 and isinstance(each[0], str) else "" for each in given]


def _attachment(file: Any, uploads: dict[str, list[bytes]]) -> MimePart:
    name, content_type, encoded = _described(file)
    header = Message()
    header["content-type"] = content_type[:200]
    kind = header.get_content_type() if content_type else ""
    content = uploads[name].pop(0) if uploads.get(name) else b""
    with suppress(ValueError):
        content = content or binascii.a2b_base64(encoded + "==")
    if not content:
        return MimePart(kind, 0, name)
    return mime.part_of(content, kind, name, header.get_content_charset())


def _uploads(parsed: Parsed) -> dict[str, list[bytes]]:
    """The files of a multipart form, by their names."""
    found: dict[str, list[bytes]] = {}
    if parsed.media_type == "multipart/form-data":
        with suppress(multipart.Malformed, Unreadable, ValueError):
            for part in multipart.split_parts(
                parsed.content, parsed.request.header("content-type")
            ):
                options = parse_options_header(part.header(b"content-disposition"))[1]
                if name := options.get(b"filename"):
                    found.setdefault(name.decode(errors="replace"), []).append(bytes(part.content))
    return found
