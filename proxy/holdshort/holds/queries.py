"""Questions about holds that change nothing."""

from dataclasses import dataclass

import orjson

from holdshort.holds import canaries, descriptions, evaluations, quorum, reading, records, twins
from holdshort.holds.model import Decision, Dossier, Hold, State
from holdshort.holds.words import Reply
from holdshort.store.interface import Transaction

LISTED_EXCERPT_BYTES = 2 << 10


@dataclass(frozen=True, slots=True)
class Filter:
    state: State | None = None
    agent: str | None = None
    host: str | None = None
    tier: int | None = None


@dataclass(frozen=True, slots=True)
class Page:
    dossiers: tuple[Dossier, ...]
    next: int | None


@dataclass(frozen=True, slots=True)
class Census:
    open: dict[State, int]
    """How many are pending, approved and sending."""
    oldest_pending_seconds: float


def get(tx: Transaction, hold_id: str) -> Dossier:
    return dossier(tx, records.load(tx, hold_id))


def get_own(tx: Transaction, hold_id: str, agent: str) -> Dossier:
    return dossier(tx, records.load(tx, hold_id, agent=agent), excerpt=0)


def page(
    tx: Transaction,
    wanted: Filter,
    *,
    limit: int,
    cursor: int | None = None,
    oldest_first: bool = False,
) -> Page:
    """`cursor` is the `next` of the page before."""
    beyond, order = (">", "ASC") if oldest_first else ("<", "DESC")
    values = {name: getattr(wanted, name) for name in Filter.__slots__}
    conditions = [f"{name} = :{name}" for name, value in values.items() if value is not None]
    if cursor is not None:
        conditions.append(f"seq {beyond} :cursor")
    holds = records.select(
        tx,
        f"{' AND '.join(conditions) or 'TRUE'} ORDER BY seq {order} LIMIT :limit",
        cursor=cursor,
        limit=limit + 1,
        **values,
    )
    return Page(
        tuple(dossier(tx, hold, excerpt=LISTED_EXCERPT_BYTES) for hold in holds[:limit]),
        holds[limit - 1].seq if len(holds) > limit else None,
    )


def census(tx: Transaction) -> Census:
    rows = tx.rows(
        """SELECT state, count(*) AS count, min(created_at) AS oldest FROM holds
        WHERE state IN ('pending', 'approved', 'sending') GROUP BY state"""
    )
    counts = dict.fromkeys((State.PENDING, State.APPROVED, State.SENDING), 0)
    counts |= {State(row["state"]): row["count"] for row in rows}
    oldest = next((row["oldest"] for row in rows if row["state"] == State.PENDING), tx.now)
    return Census(counts, max(tx.now - oldest, 0))


def dossier(tx: Transaction, hold: Hold, *, excerpt: int = descriptions.EXCERPT_BYTES) -> Dossier:
    return Dossier(
        hold=hold,
        description=descriptions.load(tx, hold.id, excerpt=excerpt),
        decisions=decisions(tx, hold),
        quorum=quorum.load(tx, hold.id, hold.created_at),
        waiting=canaries.seems_attended(tx, hold.id) if hold.is_canary else is_attended(tx, hold),
        earlier_state=records.load(tx, hold.earlier).state if hold.earlier else None,
        openings=reading.openings(tx, hold.id),
        twin=twins.load(tx, hold.id),
        reply=_reply(tx, hold) if hold.state is State.ANSWERED else None,
        evaluation=evaluations.load(tx, hold.id),
        superseded_by=_successor(tx, hold) if hold.state is State.SUPERSEDED else None,
        canary=canaries.revealed(tx, hold.id) if hold.is_canary else None,
    )


def decisions(tx: Transaction, hold: Hold) -> tuple[Decision, ...]:
    rows = tx.rows(
        """SELECT person, verdict, reason, suggest, digest, decided_at, reading_ms, policy
        FROM decisions WHERE hold = :hold ORDER BY seq""",
        hold=hold.id,
    )
    return tuple(Decision(**row) for row in rows)


def _successor(tx: Transaction, hold: Hold) -> str | None:
    row = tx.row(
        "SELECT id FROM holds WHERE seq > :seq AND earlier = :id ORDER BY seq LIMIT 1",
        seq=hold.seq,
        id=hold.id,
    )
    return row["id"] if row else None


def _reply(tx: Transaction, hold: Hold) -> Reply | None:
    row = tx.row(
        "SELECT verdict, content FROM decisions LEFT JOIN replies USING (hold) WHERE hold = :hold",
        hold=hold.id,
    )
    return Reply(row["verdict"], row["content"] and orjson.loads(row["content"])) if row else None


def is_attended(tx: Transaction, hold: Hold) -> bool:
    return tx.row("SELECT id FROM attendees WHERE hold = :hold LIMIT 1", hold=hold.id) is not None
