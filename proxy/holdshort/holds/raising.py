"""What a preview's count means for the tier."""

from dataclasses import replace

from holdshort.holds.preview import Preview
from holdshort.policy.verdict import Verdict


def may_be_raised(verdict: Verdict) -> bool:
    return any(plan.above for plan in verdict.plans)


def raised(verdict: Verdict, preview: Preview | None) -> Verdict:
    """With the tier that its count calls for. What cannot be counted is taken to be many."""
    sections = preview.sections if preview else ()
    count = next((e.count for e in sections if e.kind == "count" and e.status == "ok"), None)
    for above in (plan.above for plan in verdict.plans if plan.above):
        if above.tier > verdict.tier and (count is None or count > above.count):
            why = "its count is not known" if count is None else f"it affects over {above.count:,}"
            note = f"Raised to tier {above.tier}, as {why}."
            verdict = replace(verdict, tier=above.tier, notes=(*verdict.notes, note))
    return verdict
