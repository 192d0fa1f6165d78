"""Replaces an approved hold whose preview is no longer true, so that a person looks again."""

from holdshort.audit import chain
from holdshort.core.holds import matching, opening, records
from holdshort.core.holds.matching import HoldMatch, NeedsPreview
from holdshort.core.holds.model import GatedRequest, Hold, State
from holdshort.core.hooks import hold_hooks
from holdshort.core.kills import kills
from holdshort.core.kills.kills import Kill
from holdshort.store.interface import Transaction

_CHANGED = "What its approver was shown had changed at the origin."


def supersede(tx: Transaction, gated: GatedRequest, hold_id: str) -> Hold | None:
    """End the hold and open the next, with the preview in `gated`. None if no longer approved."""
    old = records.expire_if_overdue(tx, records.load(tx, hold_id))
    if old.state is not State.APPROVED or kills.covering(tx, gated.subject):
        return None
    for hooks in hold_hooks(tx):
        gated = hooks.before_superseding(tx, old, gated)
    old = records.move(tx, old, State.SUPERSEDED, chain.SYSTEM, _CHANGED)
    new = opening.open_hold(tx, gated, replacing=old.id)
    records.amend(tx, old, cause=f"{_CHANGED} Hold {new.id} takes its place.")
    # A retry of the same call is to find the new hold.
    tx.execute("UPDATE retry_keys SET hold = :new WHERE hold = :old", new=new.id, old=old.id)
    for hooks in hold_hooks(tx):
        new = hooks.joined(tx, new, gated)
    return new


def supersede_for_client(
    tx: Transaction,
    gated: GatedRequest,
    previewed: GatedRequest,
    hold_id: str,
    local_kill: Kill | None,
) -> HoldMatch | Kill | NeedsPreview:
    """`supersede`, for a client that waits: it gets a place on the new hold."""
    if local_kill is None and (new := supersede(tx, previewed, hold_id)):
        return matching.switch_to(tx, previewed, new)
    return matching.look_again(tx, gated, hold_id, local_kill)


def note_unconfirmed(tx: Transaction, hold_id: str, cause: str) -> None:
    """The approval stands. A failure that repeats is audited once."""
    hold = records.load(tx, hold_id)
    if hold.state is State.APPROVED and hold.cause != cause:
        records.amend(tx, hold, cause=cause)
        records.audit(tx, hold, "preview.unconfirmed", chain.SYSTEM, reason=cause)
