"""Multipart bodies."""

import logging
from dataclasses import dataclass, field, replace
from typing import Any

from python_multipart.multipart import MultipartParser, parse_options_header

from holdshort.request.action import Fields
from holdshort.request.formats import form, limits
from holdshort.request.formats.ambiguity import Pairs

# Its warnings quote the body.
logging.getLogger("python_multipart.multipart").disabled = True

_PLAIN_TRANSFERS = ("", "7bit", "8bit", "binary")


class Malformed(Exception):
    """The body is not multipart, or origins could split it in different ways."""


@dataclass(slots=True)
class FormPart:
    headers: list[tuple[bytearray, bytearray]] = field(default_factory=list)
    content: bytearray = field(default_factory=bytearray)

    def header(self, name: bytes) -> str:
        values = [value for key, value in self.headers if key.lower() == name]
        if len(values) > 1:
            raise Malformed
        return values[0].decode("latin-1").strip() if values else ""

    @property
    def is_encoded(self) -> bool:
        return self.header(b"content-transfer-encoding").lower() not in _PLAIN_TRANSFERS


def boundary_of(content_type: str) -> bytes:
    boundary = parse_options_header(content_type)[1].get(b"boundary")
    if not boundary or _mentions(content_type, "boundary") != 1:
        raise Malformed
    return boundary


def split_parts(data: bytes, content_type: str) -> list[FormPart]:
    """Raises Malformed or Unreadable."""
    parts: list[FormPart] = []
    ended: list[bool] = []
    try:
        boundary = boundary_of(content_type)
        delimiters = data.count(b"--" + boundary)
        limits.check_count(delimiters - 1, limits.MAX_FIELDS, "parts")
        parser = MultipartParser(
            boundary,
            {
                "on_part_begin": lambda: parts.append(FormPart()),
                "on_header_begin": lambda: parts[-1].headers.append((bytearray(), bytearray())),
                "on_header_field": lambda b, i, j: parts[-1].headers[-1][0].extend(b[i:j]),
                "on_header_value": lambda b, i, j: parts[-1].headers[-1][1].extend(b[i:j]),
                "on_part_data": lambda b, i, j: parts[-1].content.extend(b[i:j]),
                "on_end": lambda: ended.append(True),
            },
        )
        parser.write(data)
    except ValueError:
        raise Malformed from None
    # A laxer parser would start a part at a delimiter that this one passed over.
    if not ended or delimiters != len(parts) + 1:
        raise Malformed
    return parts


def read_multipart(data: bytes, content_type: str) -> Fields:
    pairs: Pairs = []
    unsure: Pairs = []
    try:
        for part in split_parts(data, content_type):
            pairs.append(pair := _field(part))
            if part.is_encoded:
                unsure.append(pair)
    except (Malformed, ValueError):
        return Fields(problem="The body is not valid multipart.")
    fields = form.nest(pairs, hidden=[])
    return replace(fields, ambiguous=fields.ambiguous | form.names_in(unsure))


def _field(part: FormPart) -> tuple[str, Any]:
    disposition = part.header(b"content-disposition")
    options = parse_options_header(disposition)[1]
    if b"name" not in options or _mentions(disposition, "name") != 1:
        raise Malformed
    name = options[b"name"].decode(errors="replace")
    # Many origins take a part with an empty file name for a field.
    if filename := options.get(b"filename"):
        return name, {
            "filename": filename.decode(errors="replace"),
            "content_type": part.header(b"content-type"),
            "size": len(part.content),
        }
    return name, part.content.decode(errors="replace")


def _mentions(header: str, parameter: str) -> int:
    """Origins disagree on which of two counts, and on the `name*=` form."""
    keys = (piece.partition("=")[0].partition("*")[0] for piece in header.split(";"))
    return sum(key.strip().lower() == parameter for key in keys)
