"""The fields that a request writes, beside their values at the origin."""

import hmac
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import orjson

from holdshort.base.text import clip
from holdshort.holds.preview import Basis, Fact, Preview, Row, Section, Status
from holdshort.review import values
from holdshort.review.values import MOST_ROWS, Path
from holdshort.review.veil import HIDDEN, LONGEST_VALUE, Veil

TITLE = "What changes"
ABSENT: Any = object()

_MOST_FACTS = 200
_MAGNITUDE = 10
_KEYS = ("id", "name", "key", "sku")
_PATCH_VERBS = ("add", "replace", "remove", "test", "move", "copy")
_REPLACES = "A PUT may also reset fields that it leaves out, such as {}."


@dataclass(frozen=True, slots=True)
class Resource:
    raw: Any
    """Only ever hashed. ABSENT if the origin has no such thing."""
    veiled: Any
    name: str | None = None


@dataclass(frozen=True, slots=True)
class Diff:
    section: Section
    headline: str | None
    basis: Basis


@dataclass(frozen=True, slots=True)
class _Write:
    path: Path
    source: Path | None
    """Where the same field is in the resource, whose lists may be in another order."""
    value: Any
    is_length: bool = False


def compare(
    method: str, fields: Any, now: Resource, ambiguous: frozenset[str], veil: Veil, key: bytes
) -> Diff:
    """`fields` are already veiled."""
    if method == "DELETE" or fields in ({}, [], None):
        return Diff(_as_it_is(now, veil), None, Basis())
    writes = list(_patched(fields, now.raw) if _is_patch(fields) else _merged(fields, now.raw))
    changed = [
        each
        for each in writes
        if values.doubt(each.path, ambiguous) or not _is_same(each, _at(now.veiled, each))
    ]
    # Flagged fields first, so that no number of others can push them out of sight.
    changed.sort(key=lambda each: _flag(each, now, ambiguous) is None)
    rows = tuple(_row(each, now, ambiguous, veil) for each in changed[:MOST_ROWS])
    is_cut = any(len(text or "") >= LONGEST_VALUE for r in rows for text in (r.value, r.before))
    same = len(writes) - len(changed)
    note = values.sentences(
        "The origin has no such resource now." if now.raw is ABSENT else None,
        values.left_out(len(changed) - MOST_ROWS, "fields that change"),
        "Long values are cut short." if is_cut else None,
        f"Written with the value that they have now: {same:,}." if same else None,
        _unwritten(fields, now, veil) if method == "PUT" else None,
    )
    status: Status = "shortened" if is_cut or len(changed) > MOST_ROWS else "ok"
    title = f"{TITLE} in {now.name}" if now.name else TITLE
    section = Section("diff", title, status, note, rows=rows)
    return Diff(section, _headline(now.name, rows, len(changed)), _basis(writes, now, veil, key))


def with_amount(preview: Preview, old: Decimal, new: Decimal) -> Preview | None:
    """Had `new` been written in place of `old`. None unless it is one whole diff that shows it."""
    if [(each.kind, each.status) for each in preview.sections] != [("diff", "ok")]:
        return None
    (section,) = preview.sections
    shows = [row for row in section.rows if _number(row.value) == old]
    if len(shows) != 1:
        return None
    (row,) = shows
    changed = replace(row, value=f"{new:,}", flag=magnitude(str(_number(row.before)), str(new)))
    rows = [changed if each is row else each for each in section.rows]
    rows.sort(key=lambda each: each.flag is None)
    name = section.title.removeprefix(TITLE).removeprefix(" in ") or None
    headline = preview.headline and _headline(name, tuple(rows), len(rows))
    return replace(preview, headline=headline, sections=(replace(section, rows=tuple(rows)),))


def _number(text: str | None) -> Decimal | None:
    return values.number_in(text.replace(",", "")) if text else None


def magnitude(before: Any, after: Any) -> str | None:
    old, new = values.number_in(before), values.number_in(after)
    if old is None or new is None or old == new or not old:
        return None
    if not new:
        return "Becomes zero"
    if (old < 0) != (new < 0):
        return "Changes sign"
    # Rounded, so that 129,000 to 12,999 counts.
    times = round(max(new / old, old / new))
    if times < _MAGNITUDE:
        return None
    size = f"{times:,} times" if times < 10**9 else "Over a billion times"
    return f"{size} {'larger' if abs(new) > abs(old) else 'smaller'}"


def _merged(value: Any, old: Any, path: Path = (), source: Path | None = ()) -> Iterator[_Write]:
    if not values.has_parts(value):
        yield _Write(path, source, value)
        return
    if isinstance(value, dict):
        steps: Any = ((key, key) for key in value)
    else:
        yield _Write(path, source, len(value), is_length=True)
        steps = enumerate(_counterparts(value, old if isinstance(old, list) else []))
    for step, old_step in steps:
        below = None if source is None or old_step is None else (*source, old_step)
        yield from _merged(value[step], _step(old, old_step), (*path, step), below)


def _counterparts(new: list[Any], old: list[Any]) -> list[int | None]:
    """Each item's place in the old list: by a field that names it, or else the same place."""
    for key in _KEYS:
        if all(isinstance(each, dict) and key in each for each in (*new, *old)):
            places = {str(each[key]): at for at, each in enumerate(old)}
            if len(places) == len(old):
                return [places.get(str(each[key])) for each in new]
    return list(range(len(new)))


def _is_patch(fields: Any) -> bool:
    """RFC 6902."""
    return isinstance(fields, list) and all(
        isinstance(each, dict)
        and each.get("op") in _PATCH_VERBS
        and isinstance(each.get("path"), str)
        for each in fields
    )


def _patched(operations: list[dict[str, Any]], resource: Any) -> Iterator[_Write]:
    for each in operations:
        path, verb = _pointer(each["path"], resource), each["op"]
        if verb == "remove":
            yield _Write(path, path, ABSENT)
        elif verb in ("move", "copy"):
            yield _Write(path, path, f"({verb} of {values.written(each.get('from'))})")
        elif verb != "test":
            is_inserted = verb == "add" and bool(path) and isinstance(path[-1], int)
            yield _Write(path, None if is_inserted else path, each.get("value"))


def _pointer(text: str, value: Any) -> Path:
    path: list[str | int] = []
    for token in text.split("/")[1:]:
        is_index = isinstance(value, list) and token.isdecimal() and len(token) < 10
        path.append(int(token) if is_index else token.replace("~1", "/").replace("~0", "~"))
        value = _step(value, path[-1])
    return tuple(path)


def _step(value: Any, step: str | int | None) -> Any:
    if isinstance(value, dict):
        return value.get(step, ABSENT)
    is_there = isinstance(value, list) and isinstance(step, int) and step < len(value)
    return value[step] if is_there else ABSENT


def _at(resource: Any, write: _Write) -> Any:
    if write.source is None:
        return ABSENT
    for step in write.source:
        resource = _step(resource, step)
    return len(resource) if write.is_length and isinstance(resource, list) else resource


def _is_same(write: _Write, old: Any) -> bool:
    if old is ABSENT or write.value is ABSENT:
        return old is write.value
    text = values.written(write.value)
    if HIDDEN in text or "****" in text:
        return False  # two secrets look alike
    number = values.number_in(write.value)
    return text == values.written(old) or (number is not None and number == values.number_in(old))


def _flag(write: _Write, now: Resource, ambiguous: frozenset[str]) -> str | None:
    if doubt := values.doubt(write.path, ambiguous):
        return doubt
    is_quantity = write.is_length or values.is_a_quantity(write.path)
    return magnitude(_at(now.veiled, write), write.value) if is_quantity else None


def _row(write: _Write, now: Resource, ambiguous: frozenset[str], veil: Veil) -> Row:
    before = _text(write, _at(now.veiled, write), veil)
    flag = _flag(write, now, ambiguous)
    return Row(_label(write, veil), _text(write, write.value, veil), before, flag)


def _label(write: _Write, veil: Veil) -> str:
    return veil.text(values.label(write.path) + " (items)" * write.is_length, 120)


def _text(write: _Write, value: Any, veil: Veil) -> str | None:
    if value is ABSENT:
        return None
    return veil.text(values.written(value, grouped=values.is_a_quantity(write.path)))


def _unwritten(fields: Any, now: Resource, veil: Veil) -> str | None:
    if not (isinstance(fields, dict) and isinstance(now.veiled, dict)):
        return None
    names = [name for name in now.veiled if name not in fields]
    return _REPLACES.format(veil.text(", ".join(names[:5]))) if names else None


def _as_it_is(now: Resource, veil: Veil) -> Section:
    """For a request that writes no fields, such as a deletion."""
    found = [] if now.raw is ABSENT else list(values.leaves(now.veiled))
    found.sort(key=lambda leaf: len(leaf[0]))
    rows = tuple(
        Row(veil.text(values.label(path), 120), veil.text(values.written(value)))
        for path, value in found[: MOST_ROWS // 2]
    )
    note = values.left_out(len(found) - len(rows), "fields")
    title = f"{now.name or 'The resource'}, as it is now"
    return Section("resource", title, "shortened" if note else "ok", note, rows=rows)


def _headline(name: str | None, rows: tuple[Row, ...], changes: int) -> str | None:
    if not rows:
        return None
    first = rows[0]
    before, after = (_brief(each) for each in (first.before, first.value))
    more = f", and {changes - 1:,} more" if changes > 1 else ""
    return f"{name + ' ' if name else ''}{first.label}: {before} → {after}{more}"


def _brief(text: str | None) -> str:
    return "(none)" if text is None else clip(" ".join(text.split()), 60)


def _basis(writes: list[_Write], now: Resource, veil: Veil, key: bytes) -> Basis:
    def seal(some: list[_Write]) -> str:
        found = [[] if (old := _at(now.raw, each)) is ABSENT else [old] for each in some]
        text = b"preview " + orjson.dumps(found, option=orjson.OPT_SORT_KEYS)
        return hmac.new(key, text, "sha256").hexdigest()[:32]

    facts = tuple(
        Fact(_label(each, veil), _text(each, _at(now.veiled, each), veil), seal([each]))
        for each in writes[:_MOST_FACTS]
    )
    return Basis(facts, seal(writes[_MOST_FACTS:]))
