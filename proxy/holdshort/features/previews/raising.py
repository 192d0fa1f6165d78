"""What a preview's count means for the tier, and for an approval."""

from dataclasses import replace

from holdshort.core.holds.preview import Basis, Preview
from holdshort.policy.verdict import Verdict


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


def count_has_moved(shown: Basis, now: Basis, verdict: Verdict) -> bool:
    if shown.count is None or now.count is None or (now.is_at_least and not shown.is_at_least):
        return True
    tolerance = next((plan.tolerance for plan in verdict.plans if plan.count), None)
    return not (tolerance.allows(shown.count, now.count) if tolerance else shown.count == now.count)
