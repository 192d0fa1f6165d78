"""A rerun of a push has the same refs but its own pack, which may hold more than was approved."""

from holdshort.audit import chain
from holdshort.core.holds import descriptions, records
from holdshort.core.holds.model import GatedRequest, Hold, State
from holdshort.core.hooks import HoldHooks
from holdshort.features.previews.push.study import refs_in
from holdshort.policy.verdict import no_room
from holdshort.store.interface import Transaction


class PushHoldHooks(HoldHooks):
    def review(self, tx: Transaction, hold: Hold, gated: GatedRequest) -> Hold:
        """Revoke the approval if the push has a new warning, such as of a secret."""
        verdict = gated.verdict
        if hold.state is not State.APPROVED or not refs_in(verdict):
            return hold
        # A new hold would show just these, so its approval is never revoked in turn.
        warnings = set(verdict.notes).intersection(gated.description.notes)
        shown = descriptions.load(tx, hold.id, excerpt=0)
        if warnings <= {*(shown.notes if shown else ()), no_room(verdict.rule)}:
            return hold
        cause = "The push now has a warning that its approver was not shown."
        return records.move(tx, hold, State.REVOKED, chain.SYSTEM, cause)
