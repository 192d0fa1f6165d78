"""Small edits to JSON-RPC messages, which leave all other bytes as they were."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import orjson

from holdshort.request.fingerprint.fields import members
from holdshort.request.http import Request

_OF_THE_BYTES = ("content-length", "transfer-encoding")


def parsed(data: bytes) -> dict[str, Any]:
    """The JSON object in `data`, or an empty dict if there is none."""
    try:
        message = orjson.loads(data)
    except orjson.JSONDecodeError:
        return {}
    return message if isinstance(message, dict) else {}


def at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def with_member(data: bytes, path: Sequence[str], value: object) -> bytes:
    """Set one member of valid JSON. No change if its parent is missing or repeats a name."""
    text = data.decode("latin-1")
    start, end = 0, len(text)
    for name in path[:-1]:
        if (span := members(text, start).get(name)) is None:
            return data
        start, end = span
    found, new = members(text, start), orjson.dumps(value)
    if span := found.get(path[-1]):
        return data[: span[0]] + new + data[span[1] :]
    if not found and b"".join(data[start:end].split()) != b"{}":
        return data
    inside = data.index(b"{", start) + 1
    member = orjson.dumps(path[-1]) + b":" + new + (b"," if found else b"")
    return data[:inside] + member + data[inside:]


def with_body(request: Request, body: bytes, *, without: Sequence[str] = ()) -> Request:
    dropped = (*_OF_THE_BYTES, *without)
    headers = (pair for pair in request.headers if pair[0].lower() not in dropped)
    return replace(request, headers=(*headers, ("content-length", str(len(body)))), body=body)


def with_header(request: Request, name: str, value: str) -> Request:
    headers = (pair for pair in request.headers if pair[0].lower() != name)
    return replace(request, headers=(*headers, (name, value)))
