"""What happened in the report's period: holds, decisions, grants, denials, kills and policies.

An undecided canary counts as any pending hold, and a decided one is left out. So comparing the
report with the inbox does not show which pending holds are canaries.
"""

from dataclasses import dataclass

from holdshort.features.oversight.report.listing import Listing, select
from holdshort.store.interface import Transaction

_SEEMS_REAL = "(h.state = 'pending' OR NOT EXISTS (SELECT 1 FROM canaries c WHERE c.hold = h.id))"
_HOLDS = f"FROM holds h WHERE h.created_at >= :since AND h.created_at < :until AND {_SEEMS_REAL}"
_DECISIONS = f"""SELECT d.decided_at, d.person, d.verdict, d.reason, d.reading_ms, d.hold,
    h.agent, h.rule, h.host, h.state, s.summary
    FROM decisions d JOIN holds h ON h.id = d.hold LEFT JOIN descriptions s ON s.hold = h.id
    WHERE d.decided_at >= :since AND d.decided_at < :until AND {_SEEMS_REAL}"""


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
    hold: str
    agent: str
    rule: str
    host: str
    state: str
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


@dataclass(frozen=True, slots=True)
class PeriodActivity:
    held: Listing[Held]
    tiers: tuple[tuple[int, int], ...]
    states: tuple[tuple[str, int], ...]
    """How the holds that opened in the period stand now, commonest first."""
    refusals: Listing[ReportedDecision]
    grave_approvals: Listing[ReportedDecision]
    other_decisions: Listing[ReportedDecision]
    grants: Listing[ReportedGrant]
    shadowed: int
    """Requests that would have been held, and that shadow mode let through."""


def read(tx: Transaction, since: float, until: float) -> PeriodActivity:
    span = {"since": since, "until": until}

    def decisions(condition: str) -> Listing[ReportedDecision]:
        query = f"{_DECISIONS} AND {condition}"
        return select(tx, lambda row: ReportedDecision(**row), query, "d.seq DESC", **span)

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
    return PeriodActivity(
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
        grave_approvals=decisions("d.verdict = 'approve' AND h.tier = 2"),
        other_decisions=decisions(
            "(d.verdict IN ('accept', 'cancel') OR d.verdict = 'approve' AND h.tier < 2)"
        ),
        grants=select(
            tx,
            lambda row: ReportedGrant(**row),
            """SELECT id, created_at, expires_at, person, agent, rule, host, reason, used, count
            FROM grants WHERE kind = 'standing' AND created_at < :until AND expires_at > :since""",
            "seq DESC",
            **span,
        ),
    )
