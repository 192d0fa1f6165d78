"""The kills and drills that were in force at any moment of a period."""

from dataclasses import dataclass

from holdshort.features.oversight.report import events
from holdshort.features.oversight.report.listing import Listing, select
from holdshort.store.interface import Row, Transaction


@dataclass(frozen=True, slots=True)
class Stop:
    id: str
    level: str
    agent: str | None
    host: str | None
    rule: str | None
    source: str
    actor: str
    reason: str | None
    created_at: float
    lifted_at: float | None
    lifted_by: str | None
    lifted_because: str | None
    revoked: int


@dataclass(frozen=True, slots=True)
class Stops:
    kills: Listing[Stop]
    drills: Listing[Stop]
    last_drill_at: float | None
    """The latest drill before the period's end, however long ago."""


def read(tx: Transaction, since: float, until: float) -> Stops:
    liftings = {str(event.get("kill")): event for event in events.of_type(tx, "kill.lifted")}
    revoked = {
        row["killed_by"]: row["holds"]
        for row in tx.rows(
            """SELECT killed_by, count(*) AS holds FROM holds
            WHERE state = 'revoked' GROUP BY killed_by"""
        )
    }

    def stop(row: Row) -> Stop:
        lifting = liftings.get(row["id"], {})
        return Stop(
            **row,
            lifted_by=lifting.get("actor"),
            lifted_because=lifting.get("reason"),
            revoked=revoked.get(row["id"], 0),
        )

    def listed(*, drill: bool) -> Listing[Stop]:
        query = """SELECT id, level, agent, host, rule, source, actor, reason, created_at, lifted_at
            FROM kills WHERE drill = :drill
            AND created_at < :until AND (lifted_at IS NULL OR lifted_at >= :since)"""
        order = "lifted_at IS NOT NULL, created_at DESC"
        return select(tx, stop, query, order, drill=drill, since=since, until=until)

    (last,) = tx.rows(
        "SELECT max(created_at) AS at FROM kills WHERE drill AND created_at < :until", until=until
    )
    return Stops(listed(drill=False), listed(drill=True), last["at"])
