"""Where the evaluator joins the core: each hold that a person is to decide is queued for it."""

from collections.abc import Sequence
from dataclasses import replace

from holdshort.core.holds.model import GatedRequest, Hold, HoldDetails
from holdshort.core.hooks import HoldHooks
from holdshort.features.evaluator import evaluations
from holdshort.request.fingerprint.sketch import Sketch
from holdshort.store.interface import Transaction


class EvaluatorHoldHooks(HoldHooks):
    def before_opening(self, tx: Transaction, gated: GatedRequest) -> GatedRequest:
        verdict, sketch = gated.verdict, gated.extra(Sketch)
        tier, shown = evaluations.opening_terms(
            tx, gated.policy, gated.fingerprint, verdict.tier, gated.description, sketch
        )
        if shown is gated.description:
            return gated
        return replace(gated, verdict=replace(verdict, tier=tier), description=shown)

    def opened(self, tx: Transaction, hold: Hold, gated: GatedRequest) -> None:
        if hold.grant_id is None:
            evaluations.want(tx, hold.id, gated.policy)

    def details(self, tx: Transaction, found: Sequence[HoldDetails]) -> Sequence[HoldDetails]:
        evaluated = evaluations.load_each(tx, [each.hold.id for each in found])
        return [each.with_extra(evaluated.get(each.hold.id)) for each in found]
