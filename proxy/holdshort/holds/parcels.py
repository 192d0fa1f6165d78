"""Later delivery: a request kept whole, and sealed, until its hold ends."""

from holdshort.holds import records
from holdshort.holds.model import Hold, Parcel, State
from holdshort.store.interface import Transaction


def queue(tx: Transaction, hold: Hold, parcel: Parcel) -> Hold:
    """Keep the newest copy, whose credentials will last longest."""
    size = hold.size - records.erase_parcel(tx, hold) + len(parcel.sealed)
    tx.insert("parcels", hold=hold.id, sealed=parcel.sealed)
    if not hold.later:
        records.audit(tx, hold, "delivery.queued", hold.agent)
    return records.amend(tx, hold, later=True, stale_at=parcel.stale_at, size=size)


def due(tx: Transaction) -> list[Hold]:
    return records.select(tx, "state = :state AND later ORDER BY seq", state=State.APPROVED)


def kept(tx: Transaction, hold: Hold) -> Parcel | None:
    found = sealed(tx, hold.id)
    return Parcel(found, hold.stale_at, asked=False) if found else None


def sealed(tx: Transaction, hold_id: str) -> bytes | None:
    row = tx.row("SELECT sealed FROM parcels WHERE hold = :id", id=hold_id)
    return row["sealed"] if row else None
