"""Days of oversight, written to a store in one transaction by the product's own functions."""

import random

from holdshort.base.ids import new_id
from holdshort.core.holds import decisions, opening, reading_time, records
from holdshort.core.holds.agent_statement import WorkContext
from holdshort.core.holds.model import Description, GatedRequest
from holdshort.core.kills import kills
from holdshort.features.canaries import canary_store
from holdshort.features.canaries.canaries import Fault
from holdshort.policy.loader import load_policy
from holdshort.policy.verdict import Verdict
from holdshort.request.effect import Effect
from tests.support.desk import person

DAY = 86_400


class History:
    """A transaction whose clock can be set."""

    def __init__(self, tx, policy=None):
        self._tx, self.now, self.policy = tx, tx.now, policy or load_policy(None)

    def __getattr__(self, name):
        return getattr(self._tx, name)

    def hold(self, rule="orders", tier=1, summary="Order 12 chairs", agent="buyer"):
        return opening.open_hold(self, self._visit(rule, tier, summary, agent))

    def canary(self, of):
        visit = self._visit(of.rule, of.tier, "Order 1,200 chairs", of.agent)
        source = canary_store.SourceHold(of, visit.description, "route", "credential", 0, self.now)
        draft = canary_store.CanaryDraft(source, visit, Fault.AMOUNT, "", False, False, 0)
        return canary_store.plant(self, draft, None)

    def decide(self, hold, who, *, approve=True, reads=5, reason="It matches invoice 1042."):
        if reads is not None:
            reading_time.record(self, hold.id, who)
            self.now += reads
        decide = decisions.approve if approve else decisions.reject
        decide(self, hold.id, person(who), reason=reason, policy=self.policy.oversight)

    def kill(self, reason, *, lasts=None, drill=False, **scope):
        kill = kills.Kill(
            new_id("k"),
            kills.KillScope(**scope),
            kills.KillSource.API,
            "operator-1",
            reason,
            self.now,
            drill,
        )
        kills.record(self, kill)
        if lasts:
            self.now += lasts
            kills.lift(self, [kill], "operator-2", "The pager rang, and the agent stopped.")

    def calls(self, passed, shadowed=0):
        counts = {"passed": passed, "shadowed": shadowed}
        hour = int(self.now // 3600 * 3600)
        self.insert("call_counts", hour=hour, node=new_id("n"), rule="default", **counts)

    def work(self, *, days, holds_a_day, rules, people):
        """Up to now. The first person stamps, and the first rule is never rejected."""
        dice, end = random.Random(8), self.now
        for day in range(days, 0, -1):
            self.now = end - day * DAY
            self.calls(dice.randint(4, 20) * holds_a_day)
            for _ in range(dice.randint(holds_a_day // 2, holds_a_day)):
                rule, who = (
                    dice.choice(some[: dice.randint(1, len(some))]) for some in (rules, people)
                )
                hold = self.hold(rule, tier=2 if rule in rules[2::3] else 1)
                self._review(dice, hold, who, who == people[0], 0.15 * (rule != rules[0]))
                if dice.random() < 0.1:
                    self._review(dice, self.canary(hold), who, who == people[0], 0.9)
        self.now = end

    def _review(self, dice, hold, who, stamps, doubt):
        start = self.now
        if dice.random() < 0.03:
            self.now = hold.expires_at
            records.expire_if_overdue(self, hold)
        else:
            self.now += dice.lognormvariate(5, 1)
            reads = dice.lognormvariate(0.3 if stamps else 3.2, 0.5)
            reads = None if stamps and dice.random() < 0.3 else reads
            self.decide(hold, who, approve=stamps or dice.random() > doubt, reads=reads)
            if not hold.is_canary and dice.random() < 0.99:
                self.execute(
                    "UPDATE holds SET state = 'sent' WHERE id = :id AND state = 'approved'",
                    id=hold.id,
                )
        self.now = start + 60

    def _visit(self, rule, tier, summary, agent):
        url = "https://shop.example.com/orders"
        return GatedRequest(
            id=new_id("v"),
            node="n_1",
            agent=agent,
            method="POST",
            host="shop.example.com",
            fingerprint=new_id("f"),
            retry_key=None,
            route=new_id("r"),
            credential="credential",
            description=Description(url, summary, (), None, WorkContext(), (), None, 2, b"{}"),
            digest="d" * 64,
            verdict=Verdict(tier, Effect.WRITE, rule),
            policy=self.policy,
        )
