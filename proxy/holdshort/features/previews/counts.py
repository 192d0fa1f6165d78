"""How many things a request would affect, and some of them."""

from dataclasses import dataclass
from typing import Any

from holdshort.core.holds.preview import PreviewRow, PreviewSection, SectionStatus
from holdshort.features.previews import values
from holdshort.features.previews.redacting import PreviewRedactor
from holdshort.request.effect import Effect

TITLE = "What it affects"

_SAMPLED = 5
_FIELDS = 6
_VERBS = {Effect.DESTROY: "Deletes", Effect.SEND: "Sends to", Effect.WRITE: "Changes"}
_NAMES = ("id", "_id", "name", "key", "email")
_SOME_ONLY = "The origin counted only some of them, so there may be many more."


@dataclass(frozen=True, slots=True)
class AffectedItems:
    count: int
    is_at_least: bool
    sample: list[Any]
    """Already redacted."""


def amount(count: int, *, is_at_least: bool) -> str:
    return f"{'at least ' * is_at_least}{count:,}"


def section(
    affected: AffectedItems, effect: Effect, noun: str | None, redactor: PreviewRedactor
) -> PreviewSection:
    things = redactor.text(noun or "items", 60)
    if affected.count == 1:
        things = _singular(things)
    how_many = amount(affected.count, is_at_least=affected.is_at_least)
    title = f"{_VERBS.get(effect, 'Affects')} {how_many} {things}"
    sample = affected.sample[: min(_SAMPLED, affected.count)]
    rows = tuple(_row(place, item, redactor) for place, item in enumerate(sample, start=1))
    note = values.sentences(
        _SOME_ONLY if affected.is_at_least else None,
        f"A sample of {len(rows)}." if 0 < len(rows) < affected.count else None,
    )
    status: SectionStatus = "shortened" if affected.is_at_least else "ok"
    return PreviewSection("count", title, status, note, affected.count, rows)


def first_list(response: Any) -> list[Any]:
    """The first non-empty list, which serves as the sample if the rule names none."""
    found = response.values() if isinstance(response, dict) else [response]
    return next((each for each in found if isinstance(each, list) and each), [])


def _row(place: int, item: Any, redactor: PreviewRedactor) -> PreviewRow:
    if not isinstance(item, dict):
        return PreviewRow(str(place), redactor.text(values.written(item)))
    key = next((key for key in _NAMES if isinstance(item.get(key), str | int)), None)
    rest = sorted(values.leaves(item), key=lambda leaf: len(leaf[0]))
    fields = [(path, value) for path, value in rest if path != (key,) and value is not None]
    text = ", ".join(f"{values.label(p)}: {values.written(v)}" for p, v in fields[:_FIELDS])
    return PreviewRow(
        redactor.text(str(item[key]) if key else str(place), 120), redactor.text(text)
    )


def _singular(noun: str) -> str:
    if noun.endswith("ies"):
        return f"{noun[:-3]}y"
    return noun[:-2] if noun.endswith(("sses", "ches", "xes")) else noun.removesuffix("s")
