"""What the passing of time, or the death of a process, does to holds."""

from holdshort.audit import chain
from holdshort.holds import budgets, records, sending, visits
from holdshort.holds.model import State
from holdshort.store.interface import Transaction

_BATCH = 200
_STOPPED = "Holdshort stopped before the origin's answer was recorded."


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
    """Settle what earlier processes left under way. Only `node` may be sending from this store."""
    for hold in records.select(tx, "state = 'sending' AND node <> :node", node=node):
        records.move(tx, hold, State.UNKNOWN, chain.SYSTEM, _STOPPED)
    for hold in records.select(tx, "answer = 'coming' AND node <> :node", node=node):
        sending.lose_answer(tx, hold.id, _STOPPED)
    for attendee in tx.rows("SELECT id FROM attendees WHERE node <> :node", node=node):
        visits.leave(tx, attendee["id"], cut_off=True)
