"""The fields that a request writes, beside their values at the origin."""

import hmac
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice
from typing import Any

import orjson

from holdshort.base.text import clip
from holdshort.core.holds.preview import (
    GENERAL_KINDS,
    Basis,
    Fact,
    Preview,
    PreviewRow,
    PreviewSection,
    SectionStatus,
)
from holdshort.features.previews import values
from holdshort.features.previews.redacting import HIDDEN, LONGEST_VALUE, PreviewRedactor
from holdshort.features.previews.values import MOST_ROWS
from holdshort.features.previews.writes import ABSENT, NAMING_KEYS, Write, value_at, writes_of
from holdshort.request.parsed import Parsed

TITLE = "What changes"

_MOST_FACTS = 200
_MAGNITUDE = 10
_REPLACES = "A PUT may also reset fields that it leaves out, such as {}."
_REPLACES_ITEMS = "A list's item may lose the fields that it leaves out, such as {}."


@dataclass(frozen=True, slots=True)
class Resource:
    raw: Any
    """Unredacted, so it is hashed but never shown. ABSENT if the origin has no such resource."""
    redacted: Any
    name: str | None = None


@dataclass(frozen=True, slots=True)
class Diff:
    section: PreviewSection
    headline: str | None
    basis: Basis


def compare(
    parsed: Parsed,
    fields: Any,
    now: Resource,
    ambiguous: frozenset[str],
    redactor: PreviewRedactor,
    key: bytes,
) -> Diff:
    """`fields` are already redacted."""
    method = parsed.request.method
    if method == "DELETE" or fields in ({}, [], None):
        return Diff(_as_it_is(now, redactor), None, Basis())
    writes = writes_of(fields, now.raw, parsed.media_type)
    changed = [
        each
        for each in writes
        if values.doubt(each.path, ambiguous) or not _is_same(each, _at(now.redacted, each))
    ]
    # Flagged fields first, so that no number of others can push them out of sight.
    changed.sort(key=lambda each: (flag_of(each, now, ambiguous) is None, bool(each.removal)))
    rows = tuple(row_of(each, now, ambiguous, redactor) for each in changed[:MOST_ROWS])
    is_cut = any(len(text or "") >= LONGEST_VALUE for r in rows for text in (r.value, r.before))
    same = len(writes) - len(changed)
    note = values.sentences(
        "The origin has no such resource now." if now.raw is ABSENT else None,
        values.left_out(len(changed) - MOST_ROWS, "fields that change"),
        "Long values are cut short." if is_cut else None,
        f"Written with the value that they have now: {same:,}." if same else None,
        _unwritten(fields, now, redactor) if method == "PUT" else None,
        _unwritten_in_items(writes, now, redactor),
    )
    status: SectionStatus = "shortened" if is_cut or len(changed) > MOST_ROWS else "ok"
    title = f"{TITLE} in {now.name}" if now.name else TITLE
    section = PreviewSection("diff", title, status, note, rows=rows)
    return Diff(
        section, headline_of(now.name, rows, len(changed)), _basis(writes, now, redactor, key)
    )


def with_amount(preview: Preview, old: Decimal, new: Decimal) -> Preview | None:
    """For canaries: the preview with `new` in place of `old`. None unless one diff row shows it."""
    effects = [each for each in preview.sections if each.kind not in GENERAL_KINDS]
    if [(each.kind, each.status) for each in effects] != [("diff", "ok")]:
        return None
    (section,) = effects
    shows = [row for each in preview.sections for row in each.rows if _number(row.value) == old]
    if len(shows) != 1 or shows[0] not in section.rows:
        return None
    (row,) = shows
    changed = replace(row, value=f"{new:,}", flag=magnitude(str(_number(row.before)), str(new)))
    rows = [changed if each is row else each for each in section.rows]
    rows.sort(key=lambda each: each.flag is None)
    name = section.title.removeprefix(TITLE).removeprefix(" in ") or None
    headline = preview.headline and headline_of(name, tuple(rows), len(rows))
    edited = replace(section, rows=tuple(rows))
    sections = tuple(edited if each is section else each for each in preview.sections)
    return replace(preview, headline=headline, sections=sections)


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


def _at(resource: Any, write: Write) -> Any:
    found = value_at(resource, write.source)
    return len(found) if write.is_length and isinstance(found, list) else found


def _is_same(write: Write, old: Any) -> bool:
    if old is ABSENT or write.value is ABSENT:
        return old is write.value
    text = values.written(write.value)
    if HIDDEN in text or "****" in text:
        return False  # different secrets look alike once redacted
    number = values.number_in(write.value)
    return text == values.written(old) or (number is not None and number == values.number_in(old))


def flag_of(write: Write, now: Resource, ambiguous: frozenset[str]) -> str | None:
    if doubt := values.doubt(write.path, ambiguous):
        return doubt
    if write.removal:
        return write.removal
    is_quantity = write.is_length or values.is_a_quantity(write.path)
    return magnitude(_at(now.redacted, write), write.value) if is_quantity else None


def row_of(
    write: Write, now: Resource, ambiguous: frozenset[str], redactor: PreviewRedactor
) -> PreviewRow:
    before = _text(write, _at(now.redacted, write), redactor)
    flag = flag_of(write, now, ambiguous)
    return PreviewRow(_label(write, redactor), _text(write, write.value, redactor), before, flag)


def _label(write: Write, redactor: PreviewRedactor) -> str:
    kind = " (items)" if write.is_length else " (old)" if write.removal else ""
    return redactor.text(values.label(write.path) + kind, 120)


def _text(write: Write, value: Any, redactor: PreviewRedactor) -> str | None:
    if value is ABSENT:
        return None
    if write.removal and isinstance(value, dict):  # its name first, as it may be cut short
        value = {key: value[key] for key in NAMING_KEYS if key in value} | value
    return redactor.line(values.written(value, grouped=values.is_a_quantity(write.path)))


def _unwritten(fields: Any, now: Resource, redactor: PreviewRedactor) -> str | None:
    if not (isinstance(fields, dict) and isinstance(now.redacted, dict)):
        return None
    names = [name for name in now.redacted if name not in fields]
    return _REPLACES.format(redactor.text(", ".join(names[:5]))) if names else None


def _unwritten_in_items(
    writes: list[Write], now: Resource, redactor: PreviewRedactor
) -> str | None:
    sources = [each.source for each in writes if each.source]
    given = {source[:depth] for source in sources for depth in range(1, len(source) + 1)}
    items = dict.fromkeys(e[:-1] for e in sources if len(e) > 1 and isinstance(e[-2], int))
    lacking = (
        values.label((*item, key))
        for item in items
        if isinstance(old := value_at(now.redacted, item), dict)
        for key in old
        if (*item, key) not in given
    )
    names = ", ".join(islice(lacking, 5))
    return _REPLACES_ITEMS.format(redactor.text(names)) if names else None


def _as_it_is(now: Resource, redactor: PreviewRedactor) -> PreviewSection:
    """For a request that writes no fields, such as a deletion."""
    found = [] if now.raw is ABSENT else list(values.leaves(now.redacted))
    found.sort(key=lambda leaf: len(leaf[0]))
    rows = tuple(
        PreviewRow(redactor.text(values.label(path), 120), redactor.line(values.written(value)))
        for path, value in found[: MOST_ROWS // 2]
    )
    note = values.left_out(len(found) - len(rows), "fields")
    title = f"{now.name or 'The resource'}, as it is now"
    return PreviewSection("resource", title, "shortened" if note else "ok", note, rows=rows)


def headline_of(name: str | None, rows: tuple[PreviewRow, ...], changes: int) -> str | None:
    if not rows:
        return None
    first = rows[0]
    before, after = (_brief(each) for each in (first.before, first.value))
    more = f", and {changes - 1:,} more" if changes > 1 else ""
    return f"{name + ' ' if name else ''}{first.label}: {before} → {after}{more}"


def _brief(text: str | None) -> str:
    return "(none)" if text is None else clip(" ".join(text.split()), 60)


def _basis(writes: list[Write], now: Resource, redactor: PreviewRedactor, key: bytes) -> Basis:
    def seal(some: list[Write]) -> str:
        found = [[] if (old := _at(now.raw, each)) is ABSENT else [old] for each in some]
        text = b"preview " + orjson.dumps(found, option=orjson.OPT_SORT_KEYS)
        return hmac.new(key, text, "sha256").hexdigest()[:32]

    facts = tuple(
        Fact(_label(each, redactor), _text(each, _at(now.redacted, each), redactor), seal([each]))
        for each in writes[:_MOST_FACTS]
    )
    return Basis(facts, seal(writes[_MOST_FACTS:]))
