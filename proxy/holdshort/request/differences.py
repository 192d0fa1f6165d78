"""Lists how two requests differ, for an approver. It sees only redacted copies."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from operator import eq
from typing import Any

import orjson

from holdshort.base.text import clip
from holdshort.request.action import Fields
from holdshort.request.fingerprint.headers import is_ignored
from holdshort.request.fingerprint.multipart import boundary_of
from holdshort.request.formats.choice import FORM, media_type_of, read_body
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.formats.form import read_form
from holdshort.request.formats.json_body import looks_like_json
from holdshort.request.http import Headers

_LONGEST = 120
_LEAD = 30
_MOST_FIELDS = 1000


@dataclass(frozen=True, slots=True)
class Difference:
    part: str
    """One of "credential", "query", "body", "header", and "hidden" for what is not shown."""
    name: str = ""
    before: str | None = None
    """None where there was no such thing."""
    after: str | None = None


@dataclass(frozen=True, slots=True)
class Copy:
    url: str
    headers: Headers
    body: bytes


def between(old: Copy, new: Copy) -> list[Difference]:
    found = _changed("query", _query(old), _query(new))
    if old.body != new.body:
        before, after = _fields(old), _fields(new)
        in_fields = _changed("body", before, after) if before and after else []
        found += in_fields or _changed("body", {"": _text(old)}, {"": _text(new)})
    return found + _changed("header", _headers(old), _headers(new))


def named_values(copy: Copy, *, is_whole: bool) -> dict[str, dict[str, str]]:
    """By part and name. Where fields could leave something out, the text has the empty name."""
    query, kind = copy.url.partition("?")[2], _content_type(copy)
    in_query = _all_values(lambda: read_form(query.encode(errors="replace")))
    in_body = {}
    if is_whole and (looks_like_json(copy.body) or media_type_of(kind) == FORM):
        in_body = _all_values(lambda: read_body(copy.body, media_type_of(kind), [kind]))
    return {
        "query": in_query or ({"": query} if query else {}),
        "body": in_body or {"": _text(copy)},
        "header": _headers(copy),
    }


def _all_values(read: Callable[[], Fields]) -> dict[str, str]:
    try:
        fields = read()
        return {} if fields.problem or fields.ambiguous else _flat(fields.value)
    except Unreadable:
        return {}


def _changed(part: str, old: Mapping[str, str], new: Mapping[str, str]) -> list[Difference]:
    def difference(name: str) -> Difference:
        before, after = old.get(name), new.get(name)
        # From just before where they part, or two long values would look alike.
        start = sum(takewhile(bool, map(eq, before or "", after or ""))) - _LEAD
        if start > 0 and before and after and max(len(before), len(after)) > _LONGEST:
            before, after = f"...{before[start:]}", f"...{after[start:]}"
        return Difference(
            part, clip(name, _LONGEST), *(each and clip(each, _LONGEST) for each in (before, after))
        )

    return [difference(name) for name in {**old, **new} if old.get(name) != new.get(name)]


def _content_type(copy: Copy) -> str:
    return next((value for name, value in copy.headers if name.lower() == "content-type"), "")


def _text(copy: Copy) -> str:
    boundary = boundary_of(_content_type(copy))
    body = copy.body.replace(boundary.word, b"") if boundary else copy.body
    return body.decode(errors="backslashreplace")


def _headers(copy: Copy) -> dict[str, str]:
    found: dict[str, str] = {}
    for spelling, value in copy.headers:
        if (name := spelling.lower()) == "content-type" and (boundary := boundary_of(value)):
            value = "".join(boundary.around)
        if name != "host" and not is_ignored(name, value):
            found[name] = f"{found[name]}, {value}" if name in found else value
    return found


def _query(copy: Copy) -> dict[str, str]:
    query = copy.url.partition("?")[2]
    try:
        return _flat(read_form(query.encode(errors="replace")).value)
    except Unreadable:
        return {"": query}


def _fields(copy: Copy) -> dict[str, str]:
    kind = _content_type(copy)
    try:
        return _flat(read_body(copy.body, media_type_of(kind), [kind]).value)
    except Unreadable:
        return {}


def _flat(value: Any) -> dict[str, str]:
    """Raises Unreadable past a limit, or if one value would hide another."""
    found = {}
    for count, (name, leaf) in enumerate(_leaves("", value)):
        if count == _MOST_FIELDS:
            raise Unreadable("There are too many fields to compare.")
        if name in found:
            raise Unreadable("Two fields have one name.")
        found[name] = leaf
    return found


def _leaves(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if value and isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            # Clipped, as every leaf below would have its own copy of a long name.
            yield from _leaves(
                clip(f"{name}.{key}" if name else str(key) or '""', 2 * _LONGEST), item
            )
    elif name:
        yield name, value if isinstance(value, str) else orjson.dumps(value).decode()
