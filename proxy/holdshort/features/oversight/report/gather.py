"""Gathers a report's contents: the policy's rules, the period's activity and its vigilance."""

from dataclasses import dataclass

from holdshort.audit import verify
from holdshort.audit.evidence import Evidence
from holdshort.features.oversight import vigilance
from holdshort.features.oversight.charts.board import draw
from holdshort.features.oversight.charts.model import Board
from holdshort.features.oversight.report import activity, events, inventory, stops
from holdshort.features.oversight.report.listing import Listing, first
from holdshort.features.oversight.vigilance.span import DAY
from holdshort.policy.policy import Policy
from holdshort.store.interface import Store, Transaction

_MOST_WARNINGS = 10


@dataclass(frozen=True, slots=True)
class Report:
    since: float
    until: float
    made_at: float
    chain: verify.ChainStatus
    unwatched: int
    """How many events were found unsigned at a start, and so were signed late."""
    inventory: inventory.Inventory
    policies: Listing[events.PolicyChange]
    activity: activity.PeriodActivity
    denials: Listing[events.Denied]
    board: Board
    warnings: Listing[vigilance.Advice]
    stops: stops.Stops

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
            inventory=inventory.take(policy),
            policies=events.policy_changes(tx, since, until),
            activity=activity.read(tx, since, until),
            denials=events.denials(tx, since, until),
            board=draw(found),
            warnings=first(found.warnings, _MOST_WARNINGS),
            stops=stops.read(tx, since, until),
        )

    return await store.read(read)


def _period_for(seconds: float) -> vigilance.Period:
    if seconds <= 2 * DAY:
        return vigilance.Period.HOUR
    return vigilance.Period.DAY if seconds <= 62 * DAY else vigilance.Period.WEEK
