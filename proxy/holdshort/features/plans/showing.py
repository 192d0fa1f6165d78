"""A plan as a preview: what is checked, and then every step, with deletions first."""

from collections import Counter
from collections.abc import Iterable, Iterator

from holdshort.core.holds.preview import Preview, PreviewRow, PreviewSection
from holdshort.features.plans.steps import Change, Plan, Step
from holdshort.request.effect import Effect

_ORDER = list(Change)
_APPROVING = (
    "Approving lets each step pass once, with nobody asked again. Any other gated request of this "
    "agent's is held, and marked as outside the plan."
)
_NO_DELETION = "This plan has none, so it lets none through."
_NOT_COVERED = "Holdshort cannot check this step, so its requests are held as they come."


def preview(plan: Plan) -> Preview:
    counts = Counter(step.change for step in plan.steps)
    parts = ", ".join(f"{counts[each]:,} to {each}" for each in Change if counts[each])
    deletions = counts[Change.DELETE] + counts[Change.REPLACE]
    rows = (
        PreviewRow("Deletions", f"{deletions:,}, listed first." if deletions else _NO_DELETION),
        PreviewRow("Checked", plan.checked),
        PreviewRow("Only the agent's word", plan.unchecked),
    )
    terms = PreviewSection("plan", "What Holdshort checks", note=_APPROVING, rows=rows)
    steps = sorted(plan.steps, key=lambda step: _ORDER.index(step.change))
    total = f"{len(steps):,} step{'s' * (len(steps) > 1)}"
    return Preview(f"A plan of {total}: {parts}", (terms, *map(_section, steps)))


def warnings(notes: Iterable[str]) -> Iterator[PreviewRow]:
    return (PreviewRow("Note", flag=note) for note in dict.fromkeys(notes))


def _section(step: Step) -> PreviewSection:
    title = f"Step {step.number}: {step.title}"
    verdicts = [verdict for each in step.allowances for verdict in each.verdicts]
    if not verdicts:
        rows = (*warnings([_NOT_COVERED]), *step.rows)
        return PreviewSection("step", title, rows=rows)
    top = max(verdicts, key=lambda each: (each.tier, each.effect is not Effect.WRITE))
    note = f"Tier {top.tier}, {top.effect}, by rule {top.rule}."
    return PreviewSection("step", title, note=note, rows=step.rows)
