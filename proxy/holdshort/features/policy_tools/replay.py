"""Judges recorded traffic by a policy, and compares the verdicts with earlier ones."""

import heapq
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace

from holdshort.base.text import clip
from holdshort.features.policy_tools.traffic import Sample, VerdictSummary
from holdshort.policy.policy import Policy
from holdshort.policy.verdict import Charge, Verdict
from holdshort.request.http import BodyUnread, Request
from holdshort.request.redaction.redact import redact_target
from holdshort.request.redaction.secrets import Secrets

_ORDER = (0, 1, 2, "deny")
# What these detectors found was redacted from the recording, so a replay cannot find it.
_REDACTED_FINDINGS = ("detector.secret", "detector.card")
_PLACES = 6
_LONGEST_EXAMPLE = 200


class Simulation:
    """Judges by a policy, with budgets kept in memory and timed by the recording."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._used: defaultdict[tuple[str, str], float] = defaultdict(float)
        self._expiring: list[tuple[float, tuple[str, str], float]] = []

    def judge(self, sample: Sample, agent: str) -> Verdict:
        spent: set[str] = set()
        while True:
            verdict = self._verdict(sample.request, agent, spent)
            if not verdict.passes or sample.time is None:
                return verdict
            full = self._spend(verdict.charges, sample.time)
            if full <= spent:
                return verdict
            spent |= full

    def _verdict(self, request: Request, agent: str, spent: set[str]) -> Verdict:
        with suppress(BodyUnread):
            return self._policy.judge(request, agent, spent=spent)
        return self._policy.judge(request.with_body(b""), agent, spent=spent)

    def _spend(self, charges: tuple[Charge, ...], now: float) -> set[str]:
        """Spend all of the charges or none. Returns the rules whose budgets are full."""
        while self._expiring and self._expiring[0][0] <= now:
            _, budget, amount = heapq.heappop(self._expiring)
            self._used[budget] -= amount
            if not round(self._used[budget], _PLACES):
                del self._used[budget]
        full = {
            each.rule
            for each in charges
            if round(self._used.get((each.rule, each.key), 0) + each.amount, _PLACES) > each.limit
        }
        for each in () if full else charges:
            self._used[each.rule, each.key] += each.amount
            heapq.heappush(self._expiring, (now + each.window, (each.rule, each.key), each.amount))
        return full


@dataclass(frozen=True, slots=True)
class Change:
    before: VerdictSummary
    after: VerdictSummary

    @property
    def direction(self) -> str:
        rise = _ORDER.index(self.after.tier) - _ORDER.index(self.before.tier)
        return "stricter" if rise > 0 else "laxer" if rise < 0 else "effect"


class PolicyReplay:
    """Keeps counts and one example of each change, so that memory does not grow with the input."""

    def __init__(self, policy: Policy, against: Policy | None, agent: str) -> None:
        self._new, self._old = Simulation(policy), against and Simulation(against)
        self._agent = agent
        self.rulings: Counter[VerdictSummary] = Counter()
        self.earlier: Counter[VerdictSummary] = Counter()
        self.changes: Counter[Change] = Counter()
        self.examples: dict[Change, str] = {}
        self.without_body = self.without_time = self.redacted_findings = 0

    def add(self, sample: Sample) -> None:
        agent = sample.agent or self._agent
        verdicts = [each.judge(sample, agent) for each in (self._new, self._old) if each]
        rulings = [VerdictSummary.of(verdict) for verdict in verdicts]
        recorded = sample.recorded
        if recorded and recorded.rule in _REDACTED_FINDINGS:
            self.redacted_findings += 1
            rulings = [max(recorded, each, key=lambda r: _ORDER.index(r.tier)) for each in rulings]
        self.without_body += sample.request.body is None
        self.without_time += sample.time is None and any(each.charges for each in verdicts)
        after, before = rulings[0], rulings[1] if self._old else recorded
        self.rulings[after] += 1
        if before is None:
            return
        self.earlier[before] += 1
        if (before.tier, before.effect) != (after.tier, after.effect):
            change = Change(before, after)
            self.changes[change] += 1
            if change not in self.examples:
                self.examples[change] = _example(sample, verdicts)


def _example(sample: Sample, verdicts: list[Verdict]) -> str:
    request = sample.request
    secrets = Secrets(
        frozenset().union(*(each.secrets.names for each in verdicts)),
        frozenset().union(*(each.secrets.values for each in verdicts)),
    )
    path = redact_target(replace(request, body=b""), secrets).partition("?")[0]
    return clip(f"{sample.place}: {request.method} {request.origin}{path}", _LONGEST_EXAMPLE)
