"""Compares two bodies by their values, ignoring their spelling.

Only layout, escapes and the order of names may differ. `1`, `1.0`, `true` and `"1"` are four
values. A body that an origin could read in two ways has no values, and so equals nothing.
"""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal, Self
from urllib.parse import unquote_to_bytes

from holdshort.base.errors import HoldshortError
from holdshort.base.units import format_size
from holdshort.request.formats.choice import FORM, is_json_lines_type, is_json_type, read_body
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.formats.json_body import looks_like_json

LARGEST = 128 << 10

type ValuePath = tuple[str | int, ...]


class BodyFormat(StrEnum):
    """Each value finishes the sentence "The body is …"."""

    JSON = "JSON"
    FORM = "a form"
    XML = "XML"
    TEXT = "text"


class Incomparable(HoldshortError):
    """The message says why, and quotes nothing."""


@dataclass(frozen=True, slots=True)
class LeafValue:
    path: ValuePath
    kind: Literal["string", "integer", "decimal", "literal", "any"]
    text: str


@dataclass(frozen=True, slots=True)
class Values:
    """Compare them with `==`."""

    format: BodyFormat
    leaves: frozenset[LeafValue]

    def with_any(self, paths: Collection[ValuePath]) -> Self:
        """With one mark in place of whichever string or integer is at each of these paths."""
        leaves = (
            LeafValue(leaf.path, "any", "")
            if leaf.path in paths and leaf.kind in ("string", "integer")
            else leaf
            for leaf in self.leaves
        )
        return replace(self, leaves=frozenset(leaves))


def format_of(body: bytes, content_type: str) -> BodyFormat:
    """The start of a body is enough. Raises Incomparable."""
    media_type = _media_type(content_type)
    if not body:
        raise Incomparable("There is no body.")
    if b"\0" in body or media_type.startswith(("multipart/", "message/", "application/x-git")):
        raise Incomparable("The body is not JSON, a form, XML or plain text.")
    if is_json_lines_type(media_type):
        return BodyFormat.TEXT
    if is_json_type(media_type) or looks_like_json(body):
        return BodyFormat.JSON
    if media_type.endswith(("/xml", "+xml")):
        return BodyFormat.XML
    return BodyFormat.FORM if media_type == FORM else BodyFormat.TEXT


def values_of(body: bytes, content_type: str) -> Values:
    """XML and text are one value each: their every byte counts. Raises Incomparable."""
    if len(body) > LARGEST:
        raise Incomparable(f"The body is larger than {format_size(LARGEST)}.")
    format_ = format_of(body, content_type)
    try:
        text = body.decode()
    except UnicodeDecodeError:
        raise Incomparable("The body is not UTF-8.") from None
    if format_ is not BodyFormat.TEXT:
        _check_one_reading(body, content_type, format_)
    match format_:
        case BodyFormat.JSON:
            return Values(format_, frozenset(_leaves(_json(text), ())))
        case BodyFormat.FORM:
            return Values(format_, frozenset(_form(text)))
    return Values(format_, frozenset({LeafValue((), "string", text)}))


def _media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def _check_one_reading(body: bytes, content_type: str, format_: BodyFormat) -> None:
    try:
        fields = read_body(body, _media_type(content_type), [content_type])
    except Unreadable as error:
        raise Incomparable(str(error)) from None
    if fields.problem:
        raise Incomparable(fields.problem)
    if fields.ambiguous and format_ is not BodyFormat.XML:
        raise Incomparable("The body repeats a name, so origins differ on what it says.")


def _json(text: str) -> Any:
    """Numbers become leaves at once: a float would make two of them one."""
    try:
        return json.loads(
            text,
            parse_int=lambda digits: LeafValue((), "integer", digits),
            parse_float=lambda digits: LeafValue((), "decimal", _exact(Decimal(digits))),
        )
    except (ValueError, ArithmeticError):
        raise Incomparable("The body is not valid JSON.") from None


def _exact(number: Decimal) -> str:
    """Without trailing zeros. `Decimal.normalize` would round as well."""
    sign, digits, _ = number.as_tuple()
    figures = "".join(map(str, digits)).rstrip("0")
    return "-" * sign + (f"{figures}e{number.adjusted()}" if figures else "0")


def _leaves(value: Any, path: ValuePath) -> Iterator[LeafValue]:
    if isinstance(value, LeafValue):
        yield replace(value, path=path)
    elif isinstance(value, str):
        yield LeafValue(path, "string", value)
    elif value and isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, (*path, step))
    else:
        yield LeafValue(path, "literal", json.dumps(value))


def _form(text: str) -> list[LeafValue]:
    leaves = []
    for piece in text.split("&"):
        name, equals, value = piece.partition("=")
        if not (name and equals):
            raise Incomparable("The body is not name=value pairs, joined by &.")
        leaves.append(LeafValue((_unquoted(name),), "string", _unquoted(value)))
    # With `a[]=1&a[]=2`, and with `a[][x]=1&a[][y]=2`, the order is part of the meaning.
    names = [str(leaf.path[0]) for leaf in leaves]
    lists = [name.partition("[]")[0] for name in names if "[]" in name]
    if len(set(names)) < len(names) or len(set(lists)) < len(lists):
        raise Incomparable("The body repeats a name. Number a list's items, as in a[0] and a[1].")
    return leaves


def _unquoted(text: str) -> str:
    return unquote_to_bytes(text.replace("+", " ")).decode(errors="surrogateescape")
