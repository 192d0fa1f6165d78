"""Where canaries join the core: scheduled as real holds open, and revealed when they end."""

from collections.abc import Sequence
from dataclasses import replace

from holdshort.audit import chain
from holdshort.core.holds import quorum, records
from holdshort.core.holds.model import GatedRequest, Hold, HoldDetails, State
from holdshort.core.hooks import HoldHooks
from holdshort.core.kills.kills import Kill
from holdshort.features.canaries import canaries, canary_store
from holdshort.features.canaries.canaries import CanaryOutcome
from holdshort.store.interface import Transaction


class CanaryHoldHooks(HoldHooks):
    def opened(self, tx: Transaction, hold: Hold, gated: GatedRequest) -> None:
        if hold.grant_id is None and gated.description.ask is None:
            canary_store.maybe_schedule(tx, gated.policy.written.review.canary_rate)

    def moved(self, tx: Transaction, hold: Hold, actor: str) -> None:
        """Reveal a canary. Its only change of state is the one that ends it."""
        if not hold.is_canary:
            return
        approvers = [each.person for each in quorum.load(tx, hold.id, hold.created_at).endorsements]
        outcome, persons = {
            State.REJECTED: (CanaryOutcome.CAUGHT, [actor]),
            State.CLOSED: (CanaryOutcome.LEAKED, approvers),
        }.get(hold.state, (CanaryOutcome.UNDECIDED, []))
        facts = canaries.end(tx, hold.id, outcome) | {"persons": persons, "missed_by": approvers}
        records.audit(tx, hold, "canary.revealed", chain.SYSTEM, **facts)

    def killed(self, tx: Transaction, kill: Kill) -> None:
        """A kill answers every waiting client, so a canary's pretended client must leave too."""
        attended = f"state = 'pending' AND id IN ({canaries.ATTENDED})"
        for hold in records.select(tx, attended, now=tx.now):
            if kill.scope.covers(hold.subject):
                canaries.end_waiting(tx, hold.id)

    def details(self, tx: Transaction, found: Sequence[HoldDetails]) -> Sequence[HoldDetails]:
        return [_completed(tx, each) if each.hold.is_canary else each for each in found]


def _completed(tx: Transaction, canary: HoldDetails) -> HoldDetails:
    canary = replace(canary, waiting=canaries.seems_attended(tx, canary.hold.id))
    return canary.with_extra(canaries.revealed(tx, canary.hold.id))
