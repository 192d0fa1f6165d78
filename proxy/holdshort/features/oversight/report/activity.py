"""What happened in the report's period: holds, decisions, grants, denials, kills and policies.

An undecided canary counts as any pending hold, and a decided one is left out. So comparing the
report with the inbox does not show which pending holds are canaries.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter

from holdshort.base.units import rfc3339
from holdshort.features.oversight import kill_history
from holdshort.features.oversight.events import of_type, time_of
from holdshort.features.oversight.kill_history import KillHistory
from holdshort.store.interface import Row, Transaction

MOST_ROWS = 50

_SEEMS_REAL = "(h.state = 'pending' OR NOT EXISTS (SELECT 1 FROM canaries c WHERE c.hold = h.id))"
_HOLDS = f"FROM holds h WHERE h.created_at >= :since AND h.created_at < :until AND {_SEEMS_REAL}"
_DECISIONS = f"""SELECT d.decided_at, d.person, d.verdict, d.reason, d.reading_ms, d.hold,
    d.batch_size, h.agent, h.rule, h.host, h.state, h.answer_status, s.summary
    FROM decisions d JOIN holds h ON h.id = d.hold LEFT JOIN descriptions s ON s.hold = h.id
    WHERE d.decided_at >= :since AND d.decided_at < :until AND {_SEEMS_REAL}"""


@dataclass(frozen=True, slots=True)
class Listing[T]:
    """The first rows of a list, and how many it has in all."""

    rows: tuple[T, ...]
    total: int

    @property
    def left_out(self) -> int:
        return self.total - len(self.rows)


def first[T](rows: Sequence[T], most: int) -> Listing[T]:
    return Listing(tuple(rows[:most]), len(rows))


def select[T](
    tx: Transaction, build: Callable[[Row], T], query: str, order: str, /, **values: object
) -> Listing[T]:
    (counted,) = tx.rows(f"SELECT count(*) AS total FROM ({query}) AS listed", **values)
    rows = tx.rows(f"{query} ORDER BY {order} LIMIT {MOST_ROWS}", **values)
    return Listing(tuple(map(build, rows)), counted["total"])


@dataclass(frozen=True, slots=True)
class Held:
    rule: str
    tier: int
    effect: str
    holds: int
    agents: int
    hosts: int


@dataclass(frozen=True, slots=True)
class ReportedDecision:
    decided_at: float
    person: str
    verdict: str
    reason: str | None
    reading_ms: int | None
    batch_size: int | None
    hold: str
    agent: str
    rule: str
    host: str
    state: str
    answer_status: int | None
    summary: str | None
    """None once purged."""


@dataclass(frozen=True, slots=True)
class ReportedGrant:
    id: str
    created_at: float
    expires_at: float
    person: str
    agent: str
    rule: str
    host: str | None
    reason: str | None
    used: int
    count: int
    sentence: str | None
    """The bounds of a task."""
    state: str
    cause: str | None
    ended_at: float | None
    """Set if it was revoked or closed before its time."""
    ended_by: str | None


@dataclass(frozen=True, slots=True)
class PeriodActivity:
    held: Listing[Held]
    tiers: tuple[tuple[int, int], ...]
    states: tuple[tuple[str, int], ...]
    """How the holds that opened in the period stand now, commonest first."""
    refusals: Listing[ReportedDecision]
    tier_2_approvals: Listing[ReportedDecision]
    other_decisions: Listing[ReportedDecision]
    grants: Listing[ReportedGrant]
    origin_errors: int
    """Holds that were sent, and that the origin answered with a status of 400 or more."""
    shadowed: int
    """Requests that would have been held, and that shadow mode let through."""


def read(tx: Transaction, since: float, until: float) -> PeriodActivity:
    span = {"since": since, "until": until}

    def decisions(condition: str) -> Listing[ReportedDecision]:
        query = f"{_DECISIONS} AND {condition}"
        return select(tx, lambda row: ReportedDecision(**row), query, "d.seq DESC", **span)

    endings = {
        str(event.get("grant")): event
        for type_ in ("grant.closed", "grant.revoked")
        for event in of_type(tx, type_)
    }

    def grant(row: Row) -> ReportedGrant:
        ending = endings.get(row["id"], {})
        return ReportedGrant(**row, ended_at=time_of(ending), ended_by=ending.get("actor"))

    states = tx.rows(
        f"SELECT state, count(*) AS holds {_HOLDS} GROUP BY state ORDER BY holds DESC, state",
        **span,
    )
    tiers = tx.rows(f"SELECT tier, count(*) AS holds {_HOLDS} GROUP BY tier ORDER BY tier", **span)
    (shadowed,) = tx.rows(
        """SELECT coalesce(sum(shadowed), 0) AS calls FROM call_counts
        WHERE hour + 3600 > :since AND hour < :until""",
        **span,
    )
    (errors,) = tx.rows(f"SELECT count(*) AS holds {_HOLDS} AND answer_status >= 400", **span)
    return PeriodActivity(
        origin_errors=errors["holds"],
        shadowed=shadowed["calls"],
        held=select(
            tx,
            lambda row: Held(**row),
            f"""SELECT rule, tier, effect, count(*) AS holds, count(DISTINCT agent) AS agents,
            count(DISTINCT NULLIF(host, '')) AS hosts {_HOLDS} GROUP BY rule, tier, effect""",
            "holds DESC, rule, tier, effect",
            **span,
        ),
        tiers=tuple((row["tier"], row["holds"]) for row in tiers),
        states=tuple((row["state"], row["holds"]) for row in states),
        refusals=decisions("d.verdict IN ('reject', 'revoke', 'decline')"),
        tier_2_approvals=decisions("d.verdict = 'approve' AND h.tier = 2"),
        other_decisions=decisions(
            "(d.verdict IN ('accept', 'cancel') OR d.verdict = 'approve' AND h.tier < 2)"
        ),
        grants=select(
            tx,
            grant,
            """SELECT id, created_at, expires_at, person, agent, rule, host, reason, used, count,
            state, cause, sentence FROM grants WHERE kind IN ('standing', 'task')
            AND created_at < :until AND expires_at > :since""",
            "seq DESC",
            **span,
        ),
    )


@dataclass(frozen=True, slots=True)
class Denied:
    rule: str
    """Empty if the request never reached the policy."""
    agent: str
    requests: int


@dataclass(frozen=True, slots=True)
class PolicyChange:
    time: str
    version: str


def denials(tx: Transaction, since: float, until: float) -> Listing[Denied]:
    """Denials by rule and agent, commonest first. One event can stand for many requests."""
    start, end = rfc3339(since), rfc3339(until)
    counts: Counter[tuple[str, str]] = Counter()
    for event in of_type(tx, "request.denied"):
        if start <= str(event.get("time")) < end:
            count = event.get("count")
            key = str(event.get("rule") or ""), str(event.get("actor"))
            counts[key] += count if isinstance(count, int) else 1
    return first([Denied(*key, count) for key, count in counts.most_common()], MOST_ROWS)


def policy_changes(tx: Transaction, since: float, until: float) -> Listing[PolicyChange]:
    """Latest first, back to the one in force when the period began."""
    start, end = rfc3339(since), rfc3339(until)
    changes = [
        PolicyChange(str(event.get("time")), str(event.get("policy")))
        for event in of_type(tx, "policy.loaded")
    ]
    before = [change for change in changes if change.time < start]
    within = [change for change in changes if start <= change.time < end]
    return first([*before[-1:], *within][::-1], MOST_ROWS)


@dataclass(frozen=True, slots=True)
class PeriodKills:
    kills: Listing[KillHistory]
    drills: Listing[KillHistory]
    last_drill_at: float | None
    """The latest drill before the period's end, however long ago."""


def read_kills(tx: Transaction, since: float, until: float) -> PeriodKills:
    """The kills and drills that were in force at any moment of the period."""

    def listed(*, drill: bool) -> Listing[KillHistory]:
        query = """SELECT id, created_at, lifted_at FROM kills WHERE drill = :drill
            AND created_at < :until AND (lifted_at IS NULL OR lifted_at >= :since)"""
        order = "lifted_at IS NOT NULL, created_at DESC"
        ids = select(tx, itemgetter("id"), query, order, drill=drill, since=since, until=until)
        return Listing(tuple(kill_history.of_each(tx, ids.rows)), ids.total)

    (last,) = tx.rows(
        "SELECT max(created_at) AS at FROM kills WHERE drill AND created_at < :until", until=until
    )
    return PeriodKills(listed(drill=False), listed(drill=True), last["at"])
