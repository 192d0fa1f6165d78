"""A plan as a preview: what is checked, and then every step, with the riskiest first."""

from collections import Counter
from collections.abc import Iterable, Iterator

from holdshort.base.text import clip
from holdshort.core.holds.preview import Preview, PreviewRow, PreviewSection
from holdshort.features.plans.steps import Change, Plan, Step
from holdshort.request.effect import Effect

_ORDER = list(Change)
_DELETIONS = (Change.DELETE, Change.REPLACE)
_MOST_NAMED = 2
_LONGEST_NAME = 80
_APPROVING = (
    "Approving lets each step pass once, with nobody asked again. Any other gated request of this "
    "agent's is held, and marked as outside the plan."
)
_NO_DELETION = "This plan has none, so it lets none through."
_TIER_2 = "This step is tier 2."
_NOT_COVERED = "Holdshort cannot check this step, so its requests are held as they come."


def preview(plan: Plan) -> Preview:
    counts = Counter(step.change for step in plan.steps)
    parts = ", ".join(f"{counts[each]:,} to {each}" for each in Change if counts[each])
    deletions = sum(counts[each] for each in _DELETIONS)
    rows = (
        PreviewRow("Deletions", f"{deletions:,}, listed first." if deletions else _NO_DELETION),
        PreviewRow("Checked", plan.checked),
        PreviewRow("Only the agent's word", plan.unchecked),
    )
    terms = PreviewSection("plan", "What Holdshort checks", note=_APPROVING, rows=rows)
    steps = sorted(plan.steps, key=_place)
    total = f"{len(steps):,} step{'s' * (len(steps) > 1)}"
    headline = f"A plan of {total}: {parts}"
    if risky := [step for step in steps if _is_tier_2(step) and step.change not in _DELETIONS]:
        headline += f", including at tier 2: {_named(risky)}"
    return Preview(headline, (terms, *map(_section, steps)))


def warnings(notes: Iterable[str]) -> Iterator[PreviewRow]:
    return (PreviewRow("Note", flag=note) for note in dict.fromkeys(notes))


def _is_tier_2(step: Step) -> bool:
    return any(verdict.tier == 2 for each in step.allowances for verdict in each.verdicts)


def _place(step: Step) -> tuple[int, int]:
    """Deletions and replacements, then the other tier 2 steps, then the rest."""
    group = 0 if step.change in _DELETIONS else 1 if _is_tier_2(step) else 2
    return group, _ORDER.index(step.change)


def _named(steps: list[Step]) -> str:
    names = [clip(step.title, _LONGEST_NAME) for step in steps[:_MOST_NAMED]]
    if others := len(steps) - len(names):
        names.append(f"and {others:,} more")
    return "; ".join(names)


def _section(step: Step) -> PreviewSection:
    title = f"Step {step.number}: {step.title}"
    verdicts = [verdict for each in step.allowances for verdict in each.verdicts]
    if not verdicts:
        rows = (*warnings([_NOT_COVERED]), *step.rows)
        return PreviewSection("step", title, rows=rows)
    top = max(verdicts, key=lambda each: (each.tier, each.effect is not Effect.WRITE))
    note = f"Tier {top.tier}, {top.effect}, by rule {top.rule}."
    flags = warnings([_TIER_2] if _is_tier_2(step) else [])
    return PreviewSection("step", title, note=note, rows=(*flags, *step.rows))
