"""Expires overdue holds, and settles those that a dead process left half sent."""

from holdshort.audit import chain
from holdshort.core.holds import budgets, matching, records, sending
from holdshort.core.holds.model import State
from holdshort.store.interface import Transaction

_BATCH = 200
_STOPPED = "Holdshort stopped before the origin's answer was recorded."
OF_ENDED_NODES = "node <> :node AND node NOT IN (SELECT id FROM nodes WHERE ended_at IS NULL)"


def is_time_up(tx: Transaction) -> bool:
    """Whether anything is to expire or escalate. Asking takes no lock."""
    found = tx.row(
        """SELECT 1 AS found WHERE EXISTS (SELECT seq FROM holds
            WHERE state IN ('pending', 'approved') AND expires_at <= :now
        ) OR EXISTS (SELECT seq FROM holds
            WHERE state IN ('pending', 'approved') AND stale_at <= :now
        ) OR EXISTS (SELECT hold FROM requirements WHERE due_at <= :now)""",
        now=tx.now,
    )
    return found is not None


def expire(tx: Transaction) -> bool:
    """Expire some of what is overdue. Returns whether there may be more."""
    overdue = records.select(
        tx,
        """seq IN (SELECT seq FROM holds
            WHERE state IN ('pending', 'approved') AND expires_at <= :now
            UNION SELECT seq FROM holds
            WHERE state IN ('pending', 'approved') AND stale_at <= :now
        ) LIMIT :batch""",
        now=tx.now,
        batch=_BATCH,
    )
    for hold in overdue:
        records.expire_if_overdue(tx, hold)
    budgets.forget_old(tx)
    return len(overdue) == _BATCH


def recover(tx: Transaction, *, node: str = "") -> None:
    """Settle the sends and waits that ended nodes left under way. `node` is this one's id."""
    for hold in records.select(tx, f"state = 'sending' AND {OF_ENDED_NODES}", node=node):
        records.move(tx, hold, State.UNKNOWN, chain.SYSTEM, _STOPPED)
    for hold in records.select(tx, f"answer = 'coming' AND {OF_ENDED_NODES}", node=node):
        sending.lose_answer(tx, hold.id, _STOPPED)
    for attendee in tx.rows(f"SELECT id FROM attendees WHERE {OF_ENDED_NODES}", node=node):
        matching.leave(tx, attendee["id"], cut_off=True)
