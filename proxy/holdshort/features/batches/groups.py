"""Finds the pending requests that are alike: those with one agent, host, rule and method."""

from collections.abc import Sequence
from dataclasses import dataclass

from holdshort.core.holds import batches, descriptions, queries, records
from holdshort.core.holds.model import HoldDetails
from holdshort.store.interface import Transaction

SMALLEST_GROUP = 4
MOST_COMPARED = 200

_KEY = "agent, host, rule, method"
_REQUESTS = "state = 'pending' AND kind = 'request'"
_GROUPED = f"FROM holds WHERE {_REQUESTS} GROUP BY {_KEY} HAVING count(*) >= {SMALLEST_GROUP}"
_ALIKE = f"{_REQUESTS} AND ({_KEY}) = (:agent, :host, :rule, :method)"


@dataclass(frozen=True, slots=True)
class Group:
    first: HoldDetails
    count: int
    tier: int
    """The highest in it."""


@dataclass(frozen=True, slots=True)
class Queue:
    agents: dict[str, int]
    """How many holds each agent has pending, whatever the filter."""
    groups: Sequence[Group]
    holds: Sequence[HoldDetails]
    """Those that are in no group."""


@dataclass(frozen=True, slots=True)
class Candidate:
    details: HoldDetails
    credential: str | None
    """A keyed hash, which is only compared with the others'."""


def queue(tx: Transaction, agent: str | None, limit: int, *, grouped: bool) -> Queue:
    """The oldest `limit` groups, and as many other holds."""
    wanted = "TRUE" if agent is None else "agent = :agent"
    alone = f"({_KEY}) NOT IN (SELECT {_KEY} {_GROUPED})" if grouped else "TRUE"
    holds = records.select(
        tx,
        f"state = 'pending' AND {wanted} AND {alone} ORDER BY seq LIMIT :limit",
        agent=agent,
        limit=limit,
    )
    agents = tx.rows(
        "SELECT agent, count(*) AS count FROM holds WHERE state = 'pending' GROUP BY agent"
    )
    return Queue(
        {row["agent"]: row["count"] for row in agents},
        _groups(tx, wanted, agent, limit) if grouped else (),
        queries.details_of_each(tx, holds, queries.LISTED_EXCERPT_BYTES),
    )


def alike(tx: Transaction, hold_id: str, skip: int = 0) -> tuple[list[Candidate], int]:
    """The oldest pending holds that are like this one, and how many there are in all."""
    like = records.load(tx, hold_id)
    key = {"agent": like.agent, "host": like.host, "rule": like.rule, "method": like.method}
    oldest = f"{_ALIKE} ORDER BY seq LIMIT :most OFFSET :skip"
    holds = records.select(tx, oldest, most=MOST_COMPARED, skip=skip, **key)
    (total,) = tx.rows(f"SELECT count(*) AS count FROM holds WHERE {_ALIKE}", **key)
    sql = "SELECT hold, credential FROM twins WHERE hold IN ({holds})"
    found = batches.by_hold(tx, sql, [hold.id for hold in holds])
    credentials = {hold: row["credential"] for hold, (row,) in found.items()}
    details = queries.details_of_each(tx, holds, descriptions.EXCERPT_BYTES)
    return [Candidate(each, credentials.get(each.hold.id)) for each in details], total["count"]


def _groups(tx: Transaction, wanted: str, agent: str | None, limit: int) -> list[Group]:
    rows = tx.rows(
        f"""SELECT holds.*, members, highest FROM holds JOIN (
            SELECT min(seq) AS oldest, count(*) AS members, max(tier) AS highest {_GROUPED}
        ) AS grouped ON seq = oldest WHERE {wanted} ORDER BY seq LIMIT :limit""",
        agent=agent,
        limit=limit,
    )
    extra = ("members", "highest")
    holds = [records.from_row({k: v for k, v in row.items() if k not in extra}) for row in rows]
    firsts = queries.details_of_each(tx, holds, 0)
    return [
        Group(first, row["members"], row["highest"])
        for first, row in zip(firsts, rows, strict=True)
    ]
