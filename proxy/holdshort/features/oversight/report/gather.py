"""Gathers a report's contents: the policy's rules, the period's activity and its vigilance."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from holdshort.audit import verify
from holdshort.audit.evidence import Evidence
from holdshort.base.units import format_duration
from holdshort.features.oversight import vigilance
from holdshort.features.oversight.charts.board import draw
from holdshort.features.oversight.charts.model import Board
from holdshort.features.oversight.report import activity
from holdshort.features.oversight.report.activity import (
    Denied,
    Listing,
    PeriodActivity,
    PeriodKills,
    PolicyChange,
    first,
)
from holdshort.features.oversight.vigilance.span import DAY
from holdshort.policy.policy import Policy
from holdshort.policy.schema.approvers import required
from holdshort.policy.schema.rules import Rule
from holdshort.store.interface import Store, Transaction

_MOST_WARNINGS = 10

_MOST_RULES = 300
_INHERITED = "inherited"


@dataclass(frozen=True, slots=True)
class OwnRule:
    name: str
    matches: tuple[str, ...]
    outcome: str
    demands: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class PackTally:
    name: str
    places: Listing[str]
    outcomes: Counter[str]


@dataclass(frozen=True, slots=True)
class Inventory:
    """What the policy gates, in words."""

    version: str
    is_built_in: bool
    rules: Listing[OwnRule]
    packs: tuple[PackTally, ...]
    tunnels: Listing[str]
    daily_cap: int | None
    canary_rate: float


@dataclass(frozen=True, slots=True)
class Report:
    since: float
    until: float
    made_at: float
    chain: verify.ChainStatus
    unwatched: int
    """How many events were found unsigned at a start, and so were signed late."""
    inventory: Inventory
    policies: Listing[PolicyChange]
    activity: PeriodActivity
    denials: Listing[Denied]
    board: Board
    warnings: Listing[vigilance.Advice]
    stops: PeriodKills

    @property
    def other_policy(self) -> str | None:
        """The policy version that last ran in the period, if the report lists another's rules."""
        last = self.policies.rows[0].version if self.policies.rows else None
        return None if last == self.inventory.version else last


async def gather(
    store: Store, policy: Policy, since: float, until: float, evidence: Evidence | None = None
) -> Report:
    """Raises BadSpan."""
    span = vigilance.TimeSpan(since, until, _period_for(until - since))
    chain = await verify.status(store, evidence)
    unwatched = evidence.unwatched() if evidence else 0

    # In one snapshot, so that the figures agree with one another while Holdshort runs.
    def read(tx: Transaction) -> Report:
        found = vigilance.measure(tx, since, until, span.period, policy)
        return Report(
            since=since,
            until=until,
            made_at=tx.now,
            chain=chain,
            unwatched=unwatched,
            inventory=_inventory(policy),
            policies=activity.policy_changes(tx, since, until),
            activity=activity.read(tx, since, until),
            denials=activity.denials(tx, since, until),
            board=draw(found),
            warnings=first(found.warnings, _MOST_WARNINGS),
            stops=activity.read_kills(tx, since, until),
        )

    return await store.read(read)


def _period_for(seconds: float) -> vigilance.Period:
    if seconds <= 2 * DAY:
        return vigilance.Period.HOUR
    return vigilance.Period.DAY if seconds <= 62 * DAY else vigilance.Period.WEEK


def _inventory(policy: Policy) -> Inventory:
    rules = [
        OwnRule(each.name, tuple(_matches(each.rule)), _outcome(each.rule), _demands(each.rule))
        for each in policy.rules.entries
    ]
    packs = tuple(
        PackTally(
            name,
            first([place.host.text for place in places], 2),
            Counter(_outcome(each.rule) for each in pack.rules.entries),
        )
        for name, pack in policy.pack_index.packs.items()
        if (places := policy.pack_index.places(pack))
    )
    return Inventory(
        version=policy.version,
        is_built_in=not policy.sources,
        rules=first(rules, _MOST_RULES),
        packs=packs,
        tunnels=first([host.text for host in policy.written.tunnel], 50),
        daily_cap=policy.written.review.daily_cap,
        canary_rate=policy.written.review.canary_rate,
    )


def _outcome(rule: Rule) -> str:
    if rule.deny is not None:
        return "deny"
    return _INHERITED if rule.tier is None else f"tier {rule.tier}"


def _matches(rule: Rule) -> Iterator[str]:
    for key, values in rule.match:
        if values:
            texts = (each if isinstance(each, str) else each.text for each in values)
            yield f"{key}: {', '.join(texts)}"
    if rule.when:
        yield f"when: {rule.when.source}"


def _demands(rule: Rule) -> tuple[str, ...]:
    demands = [f"Approvals: {each}" for each in required(rule.approvers, rule.escalate, ())]
    if rule.min_reading:
        demands.append(f"At least {format_duration(rule.min_reading, exact=True)} of reading")
    if budget := rule.budget:
        window = format_duration(budget.per, exact=True)
        demands.append(f"Held past a budget of {budget.limit:,.10g} in {window}")
    return tuple(demands)
