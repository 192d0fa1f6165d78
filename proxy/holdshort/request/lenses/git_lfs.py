"""Reads a Git LFS upload batch, and the calls that the server's answer asks the client to make."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import orjson

from holdshort.request.action import Fields

type Objects = frozenset[tuple[str, int]]
"""The SHA-256 and the size of each."""


@dataclass(frozen=True, slots=True)
class LfsCall:
    method: str
    url: str = field(repr=False)
    size: int
    sha256: str
    """Of its body."""


def objects_in(batch: Fields) -> Objects:
    """Empty if a server might read other objects in it."""
    listed = batch.get("objects")
    if batch.ambiguous or not isinstance(listed, list):
        return frozenset()
    found = [_object(each) for each in listed]
    return frozenset(filter(None, found) if all(found) else ())


def calls_in(answer: Any, asked: Objects) -> Iterator[LfsCall]:
    """The upload and the verification of each object, if it is one that was asked about."""
    listed = Fields(answer).get("objects")
    for each in listed if isinstance(listed, list) else ():
        if (found := _object(each)) is None or found not in asked:
            continue
        (oid, size), actions = found, Fields(each.get("actions"))
        if url := _href(actions, "upload"):
            yield LfsCall("PUT", url, size, oid)
        if url := _href(actions, "verify"):
            body = orjson.dumps({"oid": oid, "size": size})
            yield LfsCall("POST", url, len(body), hashlib.sha256(body).hexdigest())


def _object(value: Any) -> tuple[str, int] | None:
    oid, size = Fields(value).get("oid"), Fields(value).get("size")
    return (oid, size) if isinstance(oid, str) and type(size) is int and 0 <= size < 2**63 else None


def _href(actions: Fields, name: str) -> str | None:
    href = Fields(actions.get(name)).get("href")
    return href if isinstance(href, str) else None
