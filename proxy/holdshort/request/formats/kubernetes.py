"""Kubernetes' protobuf, in which kubectl sends built-in objects, read as the same object's JSON.

The wire has only field numbers. `kubernetes.txt` gives their names and types.
"""

import base64
import ctypes
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from holdshort.request.action import Fields
from holdshort.request.formats import limits
from holdshort.request.formats.ambiguity import collisions
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.formats.json_body import read_json

MAGIC = b"k8s\0"

_VARINT, _LENGTH_DELIMITED = 0, 2
_NUMBERS = {"bool": ctypes.c_int64, "int32": ctypes.c_int32, "int64": ctypes.c_int64}
_ENVELOPE = {
    "Envelope": "1::TypeMeta 2:raw:*raw 3:contentEncoding:string 4:contentType:string",
    "TypeMeta": "1:apiVersion:string 2:kind:string",
}
_INVALID = "The body is not valid Kubernetes protobuf."
_REPEATS = "The body's protobuf repeats a field, so no one value of it can be shown."
_UNKNOWN_FIELD = "The body has a field of a Kubernetes version that Holdshort does not know."


class _Field(NamedTuple):
    name: str
    mark: str
    """One of the table's: `[]`, `{}`, `*` or nothing."""
    type: str


def read_kubernetes(data: bytes) -> Fields | None:
    """`data` starts with MAGIC. None for a kind that is not built in. Raises Unreadable."""
    limits.check_size(len(data), limits.MAX_PROTOBUF_BYTES)
    reader = _Reader()
    envelope = reader.message(data.removeprefix(MAGIC), _fields_of("Envelope"), 0)
    raw = envelope.pop("raw", b"")
    # The server would take a missing kind from the path, which could be that of Secrets.
    if envelope.keys() != {"apiVersion", "kind"}:
        raise Unreadable(_INVALID)
    # Every API group takes the options, such as DeleteOptions, under its own name.
    types = (
        f"{version}.{envelope['kind']}" for version in (envelope["apiVersion"], "meta.k8s.io/v1")
    )
    if (type_ := next((each for each in types if each in _table()), None)) is None:
        return None
    value = envelope | reader.message(raw, _fields_of(type_), 1)
    return Fields(value, frozenset(reader.ambiguous), reader.problem)


class _Reader:
    def __init__(self) -> None:
        self.ambiguous: set[str] = set()
        self.problem: str | None = None
        self._count = 0

    def message(self, data: bytes, fields: dict[int, _Field], depth: int) -> dict[str, Any]:
        limits.check_depth(depth)
        value: dict[str, Any] = {}
        for number, items in self._by_number(data).items():
            if number not in fields:
                self.problem = _UNKNOWN_FIELD
                value[f"#{number}"] = [e if isinstance(e, int) else _text(e) for e in items]
                continue
            name, mark, type_ = fields[number]
            if mark == "[]":
                value[name] = [self._value(each, type_, depth) for each in items]
            elif mark == "{}":
                value[name] = self._map(items, type_, depth)
            elif len(items) > 1:
                raise Unreadable(_REPEATS)
            elif not name:
                value |= self._value(items[0], type_, depth)
            elif (item := self._value(items[0], type_, depth)) or mark == "*" or item == {}:
                value[name] = item
        return value

    def _by_number(self, data: bytes) -> dict[int, list[int | bytes]]:
        try:
            found: Any = UnknownFieldSet(Empty.FromString(data))
        except DecodeError:
            raise Unreadable(_INVALID) from None
        self._count += len(found)
        limits.check_count(self._count, limits.MAX_VALUES, "values")
        grouped: dict[int, list[int | bytes]] = {}
        for field in found:
            if field.wire_type not in (_VARINT, _LENGTH_DELIMITED):
                raise Unreadable(_INVALID)
            grouped.setdefault(field.field_number, []).append(field.data)
        return grouped

    def _map(self, items: list[int | bytes], type_: str, depth: int) -> dict[str, Any]:
        fields = {1: _Field("key", "*", "string"), 2: _Field("value", "*", type_)}
        entries = [self.message(_delimited(each), fields, depth + 1) for each in items]
        if any(entry.keys() - {"key", "value"} for entry in entries):
            raise Unreadable(_INVALID)
        value = {entry.get("key", ""): entry.get("value") for entry in entries}
        if len(value) < len(entries):
            raise Unreadable(_REPEATS)
        self.ambiguous |= collisions(value)
        return value

    def _value(self, item: int | bytes, type_: str, depth: int) -> Any:
        if type_ in _NUMBERS:
            if not isinstance(item, int):
                raise Unreadable(_INVALID)
            number = _NUMBERS[type_](item).value  # cut to size, as the server does
            return bool(number) if type_ == "bool" else number
        match type_:
            case "raw":
                return _delimited(item)
            case "string":
                return _text(_delimited(item))
            case "bytes":
                return base64.b64encode(_delimited(item)).decode()
        return self._as_in_json(type_, self.message(_delimited(item), _fields_of(type_), depth + 1))

    def _as_in_json(self, type_: str, value: dict[str, Any]) -> Any:
        """A few messages are not objects in JSON. One with anything more in it stays an object."""
        if any(name.startswith("#") for name in value):
            return value
        match type_, value:
            case "Quantity", {"text": text}:
                return text
            case "Strings", _:
                return value.get("items", [])
            case "IntOrString", {"type": 0, "number": number} if not value.get("text"):
                return number
            case "IntOrString", {"type": 1, "text": text} if not value.get("number"):
                return text
            case "IntOrString", _:
                raise Unreadable(_INVALID)
            case "Time" | "MicroTime", _:
                return _moment(value, type_) if value else None
            case "FieldsV1" | "RawExtension", {"raw": raw}:
                inner = read_json(raw.encode())
                self.ambiguous |= inner.ambiguous
                return value if inner.problem else inner.value
        return value


def _moment(value: dict[str, int], type_: str) -> str:
    try:
        moment = datetime.fromtimestamp(value.get("seconds", 0), UTC).replace(tzinfo=None)
    except (OverflowError, OSError, ValueError):
        raise Unreadable(_INVALID) from None
    fraction = f".{value.get('nanos', 0) // 1000:06}" if type_ == "MicroTime" else ""
    return f"{moment.isoformat()}{fraction}Z"


def _delimited(item: int | bytes) -> bytes:
    if not isinstance(item, bytes):
        raise Unreadable(_INVALID)
    return item


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


@cache
def _table() -> dict[str, str]:
    text = files(__package__).joinpath("kubernetes.txt").read_text(encoding="ascii")
    rows = (line.partition(" ") for line in text.splitlines() if not line.startswith("#"))
    return {name: fields for name, _, fields in rows} | _ENVELOPE


@cache
def _fields_of(type_: str) -> dict[int, _Field]:
    fields = {}
    for each in _table()[type_].split():
        number, name, marked = each.split(":")
        plain = marked.lstrip("[]{}*")
        fields[int(number)] = _Field(name, marked.removesuffix(plain), plain)
    return fields
