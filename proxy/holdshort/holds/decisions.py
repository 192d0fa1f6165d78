"""A person approves or rejects a hold, or its agent takes it back."""

from collections.abc import Iterable

from holdshort.holds import kills, queries, records
from holdshort.holds.errors import Conflict, ReasonRequired
from holdshort.holds.model import Dossier, Hold, State
from holdshort.store.interface import Transaction


def approve(
    tx: Transaction,
    hold_id: str,
    person: str,
    *,
    reason: str | None = None,
    digest: str | None = None,
    local_kills: Iterable[kills.Kill] = (),
) -> Dossier:
    """`local_kills` are this node's, which the store may not have heard of yet."""
    hold = _undecided(tx, hold_id)
    if kill := kills.first_covering([*local_kills, *kills.in_force(tx)], hold.subject):
        raise Conflict(f"Hold {hold.id} cannot be approved while kill {kill.id} is in force.")
    if digest is not None and digest != hold.digest:
        raise Conflict(f"That is not the digest of hold {hold.id}. Read the hold again.")
    reason = _written(reason)
    if hold.tier >= 2 and not reason:
        raise ReasonRequired(f"Hold {hold.id} is tier 2, so approving it needs a reason.")
    _record(tx, hold, person, "approve", reason, None)
    expires_at = tx.now + hold.approval_valid
    approved = records.move(tx, hold, State.APPROVED, person, reason, expires_at=expires_at)
    return queries.dossier(tx, approved)


def reject(
    tx: Transaction, hold_id: str, person: str, *, reason: str, suggest: str | None = None
) -> Dossier:
    hold = _undecided(tx, hold_id)
    if not (written := _written(reason)):
        raise ReasonRequired("A rejection needs a reason, which the agent is told.")
    _record(tx, hold, person, "reject", written, _written(suggest))
    return queries.dossier(tx, records.move(tx, hold, State.REJECTED, person, written))


def withdraw(tx: Transaction, hold_id: str, agent: str) -> Dossier:
    hold = records.expire_if_overdue(tx, records.load(tx, hold_id, agent=agent))
    if hold.state in (State.PENDING, State.APPROVED):
        hold = records.move(tx, hold, State.WITHDRAWN, agent)
    elif hold.state is not State.WITHDRAWN:
        raise Conflict(f"Hold {hold.id} is already {hold.state}, so it cannot be withdrawn.")
    return queries.dossier(tx, hold)


def _undecided(tx: Transaction, hold_id: str) -> Hold:
    hold = records.load(tx, hold_id)
    state = State.EXPIRED if records.is_overdue(tx, hold) else hold.state
    if state is not State.PENDING:
        raise Conflict(f"Hold {hold.id} is already {state}.")
    return hold


def _written(text: str | None) -> str | None:
    """None unless it has something that can be seen."""
    if text and any(char.isprintable() and not char.isspace() for char in text):
        return text.strip()
    return None


def _record(
    tx: Transaction, hold: Hold, person: str, verdict: str, reason: str | None, suggest: str | None
) -> None:
    tx.insert(
        "decisions",
        hold=hold.id,
        person=person,
        verdict=verdict,
        reason=reason,
        suggest=suggest,
        digest=hold.digest,
        decided_at=tx.now,
    )
