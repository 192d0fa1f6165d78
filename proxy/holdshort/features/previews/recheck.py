"""Whether an approved preview is still true."""

from itertools import zip_longest

from holdshort.core.holds.preview import Basis, Fact, Preview, PreviewRow, PreviewSection, raised
from holdshort.features.previews import counts, diff, lookups
from holdshort.features.previews.values import MOST_ROWS
from holdshort.policy.verdict import Verdict

WHOLE = "preview"
"""The kind of the section that is shown when the whole preview failed."""


def failure(shown: Basis, now: Preview | None) -> str | None:
    """Why the approved preview cannot be compared with the origin now, or None if it can."""
    kinds = {"diff": shown.fields is not None, "count": shown.count is not None, WHOLE: bool(shown)}
    kinds[lookups.KIND] = bool(shown.pinned)
    for section in now.sections if now else ():
        if kinds.get(section.kind) and section.status in ("failed", "impossible"):
            return section.note
    return None


def change(
    hold_id: str, shown: Basis, now: Preview | None, verdict: Verdict, tier: int
) -> PreviewSection | None:
    """A section that shows how the origin has changed since the approval, if it matters."""
    basis = now.basis if now else Basis()
    rows = _fields(shown, basis) + _changed(shown.pinned, basis.pinned if shown.pinned else ())
    if shown.count is not None and (
        raised(verdict, now).tier > tier or count_has_moved(shown, basis, verdict)
    ):
        before = counts.amount(shown.count, is_at_least=shown.is_at_least)
        after = (
            "unknown"
            if basis.count is None
            else counts.amount(basis.count, is_at_least=basis.is_at_least)
        )
        rows.insert(
            0, PreviewRow("How many", after, before, diff.magnitude(shown.count, basis.count))
        )
    if not rows:
        return None
    note = f"Hold {hold_id} was approved on the earlier values, so nothing was sent."
    is_cut = len(rows) > MOST_ROWS
    title = "What has changed at the origin"
    return PreviewSection(
        "change", title, "shortened" if is_cut else "ok", note, rows=tuple(rows[:MOST_ROWS])
    )


def recovery(hold_id: str, shown: Preview, now: Preview | None) -> PreviewSection | None:
    """A section to say that a preview which had failed now works, so it needs a new approval."""
    made = now.kinds("ok", "shortened") if now else set()
    if "resource" in made:  # a diff of a request that writes no fields
        made.add("diff")
    failed = shown.kinds("failed")
    if not (made if WHOLE in failed else made & failed & {"diff", "count"}):
        return None
    note = f"Hold {hold_id} was approved while its preview had failed, so nothing was sent."
    return PreviewSection("change", "The preview can now be shown", note=note)


def _fields(shown: Basis, now: Basis) -> list[PreviewRow]:
    if shown.fields is None:
        return []
    if now.fields is None:
        return [PreviewRow("The fields written", "unknown", flag="The policy no longer reads them")]
    rows = _changed(shown.fields, now.fields)
    if shown.rest != now.rest:
        rows.append(PreviewRow("Other fields written", "not listed", flag="Changed meanwhile"))
    return rows


def _changed(shown: tuple[Fact, ...], now: tuple[Fact, ...]) -> list[PreviewRow]:
    return [
        PreviewRow((new or old).name, _value(new), _value(old), "Changed meanwhile")
        for old, new in zip_longest(shown, now)
        if not (old and new and old.seal == new.seal)
    ]


def _value(fact: Fact | None) -> str | None:
    return fact.value if fact else None


def count_has_moved(shown: Basis, now: Basis, verdict: Verdict) -> bool:
    if shown.count is None or now.count is None or (now.is_at_least and not shown.is_at_least):
        return True
    tolerance = next((plan.tolerance for plan in verdict.plans if plan.count), None)
    return not (tolerance.allows(shown.count, now.count) if tolerance else shown.count == now.count)
