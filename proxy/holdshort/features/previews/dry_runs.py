"""The resource as it is, beside the resource as the origin's own dry run would leave it.

Unlike a `diff` of the body, this has the origin's defaults, merges and removals in it.
"""

from collections.abc import Collection, Iterator
from typing import Any

from holdshort.core.holds.preview import PreviewSection, SectionStatus
from holdshort.features.previews import diff, values
from holdshort.features.previews.diff import Resource
from holdshort.features.previews.redacting import HIDDEN, LONGEST_VALUE, PreviewRedactor
from holdshort.features.previews.values import MOST_ROWS, FieldPath
from holdshort.features.previews.writes import ABSENT, Write, places_by_name, value_at

KIND = "dry_run"
"""Of the section that says why there is none. One that worked is a `diff` or a `creation`."""
TITLE = "The origin's dry run"


def changes(now: Resource, after: Resource, ignored: Collection[str]) -> list[Write]:
    """Found in the raw values, since different secrets look alike once redacted."""
    found = []
    for path, source, is_removed in _differences(now.raw, after.raw, (), (), ignored):
        if is_removed:
            found.append(Write(path, source, ABSENT, removal="Removed"))
        else:
            value = value_at(after.redacted, path)
            found.append(Write(path, source, HIDDEN if value is ABSENT else value))
    # Flagged fields first, so that no number of others can push them out of sight.
    return sorted(found, key=lambda each: diff.flag_of(each, now, frozenset()) is None)


def section(
    found: list[Write], now: Resource, ignored: Collection[str], redactor: PreviewRedactor
) -> tuple[PreviewSection, str | None]:
    """With a headline, unless the resource is new: the summary says that better."""
    rows = tuple(diff.row_of(each, now, frozenset(), redactor) for each in found[:MOST_ROWS])
    is_cut = any(len(text or "") >= LONGEST_VALUE for r in rows for text in (r.value, r.before))
    note = values.sentences(
        "From the origin's own dry run.",
        None if found else "Nothing changes.",
        values.left_out(len(found) - MOST_ROWS, "fields that change"),
        "Long values are cut short." if is_cut else None,
        f"Not compared: {', '.join(ignored)}." if ignored else None,
    )
    status: SectionStatus = "shortened" if is_cut or len(found) > MOST_ROWS else "ok"
    if now.raw is ABSENT:
        return PreviewSection("creation", "What it creates", status, note, rows=rows), None
    title = f"{diff.TITLE} in {now.name}" if now.name else diff.TITLE
    made = PreviewSection("diff", title, status, note, rows=rows)
    return made, diff.headline_of(now.name, rows, len(found))


def _differences(
    old: Any, new: Any, path: FieldPath, source: FieldPath | None, ignored: Collection[str]
) -> Iterator[tuple[FieldPath, FieldPath | None, bool]]:
    """Each one's place in `new`, its place in `old`, and whether it is a removal."""
    if old == new or values.label(path) in ignored:
        return
    if new is ABSENT:
        yield source or path, source, True
    elif isinstance(new, dict) and (isinstance(old, dict) or (new and old is ABSENT)):
        old = {} if old is ABSENT else old
        for key in {**new, **old}:
            below = (*source, key) if source is not None else None
            pair = (old.get(key, ABSENT), new.get(key, ABSENT))
            yield from _differences(*pair, (*path, key), below, ignored)
    elif isinstance(new, list) and values.has_parts(new) and (old is ABSENT or type(old) is list):
        old = [] if old is ABSENT else old
        for at, place in _paired(old, new):
            below = (*source, place) if source is not None and place is not None else None
            pair = (ABSENT if place is None else old[place], ABSENT if at is None else new[at])
            yield from _differences(*pair, (*path, at or 0), below, ignored)
    else:
        yield path, source, False


def _paired(old: list[Any], new: list[Any]) -> list[tuple[int | None, int | None]]:
    """Each item's new and old index: by name, unless that would hide a change of order."""
    places = places_by_name(new, old)
    kept = [each for each in places or () if each is not None]
    if places is None or kept != sorted(set(kept)):
        places = [at if at < len(old) else None for at in range(len(new))]
    removed = sorted(set(range(len(old))).difference(places))
    return [*enumerate(places), *((None, place) for place in removed)]
