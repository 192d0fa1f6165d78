"""Reads holds, decisions and call counts into tallies, one short slice of time at a time."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from holdshort.features.canaries.canaries import CanaryOutcome
from holdshort.features.oversight.vigilance.figures import TalliedDecision, Tally, coarse
from holdshort.features.oversight.vigilance.span import DAY, TimeSpan
from holdshort.store.interface import Row, Transaction, Work

SLICE_ROWS = 1000
_EXAMPLES = 200

# A canary has no outcome until it ends, and until then it counts as a real hold does.
_HOLDS = """
    SELECT h.rule, h.tier, h.effect, h.raised_by,
        count(CASE WHEN h.kind = 'request' THEN 1 END) AS calls,
        count(CASE WHEN h.kind = 'request' AND h.grant_id IS NULL THEN 1 END) AS gated,
        count(CASE WHEN h.grant_id IS NULL AND h.created_at >= :since AND h.created_at < :until
            THEN 1 END) AS holds,
        count(CASE WHEN h.grant_id IS NULL AND h.created_at >= :since AND h.created_at < :until
            AND h.state = 'expired' AND 'hold.approved' NOT IN
                (SELECT type FROM audit WHERE hold = h.id) THEN 1 END) AS expired
    FROM holds h LEFT JOIN canaries c ON c.hold = h.id
    WHERE h.created_at >= :start AND h.created_at < :end AND h.kind <> 'question'
        AND c.outcome IS NULL
    GROUP BY h.rule, h.tier, h.effect, h.raised_by"""
_DECISIONS = """
    SELECT d.hold, h.rule, d.person, d.verdict, d.reading_ms, d.batch_size, c.outcome,
        round((d.decided_at - h.created_at) * 1000) AS waited_ms
    FROM decisions d JOIN holds h ON h.id = d.hold LEFT JOIN canaries c ON c.hold = d.hold
    WHERE d.decided_at >= :start AND d.decided_at < :end AND h.kind <> 'question'
        AND d.verdict IN ('approve', 'reject', 'revoke')
    ORDER BY d.decided_at"""
_CALLS = """
    SELECT rule, sum(passed) AS passed, sum(shadowed) AS shadowed FROM call_counts
    WHERE hour >= :start AND hour < :end GROUP BY rule"""


@dataclass(slots=True)
class History:
    """Facts about a rule's holds that its warnings need."""

    tier: int = 0
    """The highest tier of any of its holds."""
    effects: set[str] = field(default_factory=set)
    is_raised_by_policy: bool = False
    is_regretted: bool = False
    """Whether an approval was taken back."""
    approved: deque[str] = field(default_factory=partial(deque, maxlen=_EXAMPLES))
    """The ids of its latest approved holds."""


class Scan:
    def __init__(self, span: TimeSpan) -> None:
        self.span = span
        self.periods = {start: Tally() for start in span.starts}
        self.rules: defaultdict[str, Tally] = defaultdict(Tally)
        self.people: defaultdict[str, Tally] = defaultdict(Tally)
        self.histories: defaultdict[str, History] = defaultdict(History)
        self._trials: set[tuple[str, str | None]] = set()
        self._reached = 0.0

    def steps(self) -> Iterator[Work[None]]:
        """The reads to make. Run each before taking the next. They need not share a transaction."""
        span, (first, last) = self.span, self.span.whole_hours
        for cell in span.cells:
            cell_end = cell + span.cells.step
            start, end = max(cell, first), min(cell_end, last)
            yield partial(self._read_calls, start=start, end=end)
            yield from self._slices(self._read_holds, "holds", "created_at", start, end)
            exactly = max(cell, span.since), min(cell_end, span.until)
            yield from self._slices(self._read_decisions, "decisions", "decided_at", *exactly)

    def _slices(
        self,
        read: Callable[[Transaction, float, float], None],
        table: str,
        time: str,
        start: float,
        end: float,
    ) -> Iterator[Work[None]]:
        def step(tx: Transaction) -> None:
            cut = tx.row(
                f"""SELECT {time} FROM {table} WHERE {time} > :start AND {time} < :end
                ORDER BY {time} LIMIT 1 OFFSET :rows""",
                start=self._reached,
                end=end,
                rows=SLICE_ROWS,
            )
            stop = cut[time] if cut else end
            read(tx, self._reached, stop)
            self._reached = stop

        self._reached = start
        while self._reached < end:
            yield step

    def _tallies(self, moment: float, rule: str) -> tuple[Tally, Tally]:
        return self.periods[self.span.start_of(moment)], self.rules[rule]

    def _read_calls(self, tx: Transaction, start: int, end: int) -> None:
        for row in tx.rows(_CALLS, start=start, end=end):
            for tally in self._tallies(start, row["rule"]):
                tally.calls += int(row["passed"] + row["shadowed"])
                tally.gated += int(row["shadowed"])

    def _read_holds(self, tx: Transaction, start: float, end: float) -> None:
        span = self.span
        for row in tx.rows(_HOLDS, start=start, end=end, since=span.since, until=span.until):
            for tally in self._tallies(start, row["rule"]):
                tally.holds += row["holds"]
                tally.expired += row["expired"]
                tally.calls += row["calls"]
                tally.gated += row["gated"]
            history = self.histories[row["rule"]]
            history.tier = max(history.tier, row["tier"])
            history.effects.add(row["effect"])
            history.is_raised_by_policy |= row["raised_by"] == "policy"

    def _read_decisions(self, tx: Transaction, start: float, end: float) -> None:
        by_rule: defaultdict[str, list[TalliedDecision]] = defaultdict(list)
        by_person: defaultdict[str, list[TalliedDecision]] = defaultdict(list)
        for row in tx.rows(_DECISIONS, start=start, end=end):
            rule, verdict, reading = row["rule"], row["verdict"], row["reading_ms"]
            if verdict == "revoke":
                self.histories[rule].is_regretted |= row["outcome"] is None
            elif row["outcome"] is not None:
                self._add_canary(row, self._tallies(start, rule))
            else:
                is_approval = verdict == "approve"
                # Holds that were decided together share the time for which they were open.
                size, waited = row["batch_size"], coarse(int(row["waited_ms"]))
                decision = is_approval, reading and coarse(reading // (size or 1)), waited, size
                by_rule[rule].append(decision)
                by_person[row["person"]].append(decision)
                if is_approval:
                    self.histories[rule].approved.append(row["hold"])
        day = int(start // DAY)
        for rule, decisions in by_rule.items():
            for tally in self._tallies(start, rule):
                tally.add_decisions(day, decisions)
        for person, decisions in by_person.items():
            self.people[person].add_decisions(day, decisions)

    def _add_canary(self, row: Row, shared: tuple[Tally, ...]) -> None:
        """Count a canary: for the team by its outcome, and for a person by their first decision."""
        person, outcome = row["person"], row["outcome"]
        trials: list[tuple[str | None, tuple[Tally, ...], bool]] = [
            (person, (self.people[person],), row["verdict"] == "approve")
        ]
        if outcome != CanaryOutcome.UNDECIDED:
            trials.append((None, shared, outcome == CanaryOutcome.LEAKED))
        for who, tallies, has_leaked in trials:
            if (row["hold"], who) not in self._trials:
                self._trials.add((row["hold"], who))
                for tally in tallies:
                    tally.canaries += 1
                    tally.leaked += has_leaked
