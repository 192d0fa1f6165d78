"""A person loses the right to decide, and with it what they gave that has not been used."""

from dataclasses import dataclass

from holdshort.base.people import same_person
from holdshort.holds import grants, quorum, records
from holdshort.holds.grants import Grant, GrantState
from holdshort.holds.model import Hold, State
from holdshort.store.interface import Transaction


@dataclass(frozen=True, slots=True)
class TakenBack:
    grants: int = 0
    approvals: int = 0


def take_back(tx: Transaction, person: str, actor: str, cause: str) -> TakenBack:
    unsent = records.select(
        tx,
        """state = 'approved'
        OR state = 'pending' AND EXISTS (SELECT seq FROM decisions WHERE hold = holds.id)""",
    )
    # A spent grant can still have approved what has not left.
    in_use = (grants.load(tx, hold.grant_id) for hold in unsent if hold.grant_id)
    live = {each.id: each for each in (*grants.all_active(tx), *in_use)}
    theirs = [each for each in live.values() if _rests_on(tx, each, person)]
    for grant in theirs:
        grants.revoke(tx, grant.id, actor, cause)
    approved = [hold for hold in unsent if not hold.grant_id and _has_approved(tx, hold, person)]
    for hold in approved:
        records.add_decision(tx, hold, person, "revoke", cause)
        if hold.state is State.APPROVED:
            records.move(tx, hold, State.REVOKED, actor, cause)
        else:
            records.audit(tx, hold, "hold.endorsement_revoked", actor, person=person, reason=cause)
    return TakenBack(len(theirs), len(approved))


def _rests_on(tx: Transaction, grant: Grant, person: str) -> bool:
    """A sequence rests on everyone who approved its start."""
    if grant.state is GrantState.REVOKED:
        return False
    return same_person(grant.person, person) or (
        grant.hold is not None and _has_approved(tx, records.load(tx, grant.hold), person)
    )


def _has_approved(tx: Transaction, hold: Hold, person: str) -> bool:
    return quorum.load(tx, hold.id, hold.created_at).given_by(person) is not None
