"""The five promises, after every step of random histories on the real gate and store.

A step may be given only a few turns of the event loop, so the next one lands in the middle of it.
"""

import itertools
import json
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import pytest
from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from holdshort.audit import chain
from holdshort.audit.verify import Verifier
from holdshort.base.keys import Keys
from holdshort.core.holds import decisions, quorum, records
from holdshort.core.holds.errors import Conflict
from holdshort.core.holds.model import HoldDetails
from holdshort.core.kills import kills
from holdshort.policy.loader import load_policy
from holdshort.request.http import Response
from tests.support.desk import APPROVER, order, person
from tests.support.replay import replay
from tests.support.simulation import Process, receipt

SHOP, BANK = "shop.example.com", "bank.example.com"
SHOP_RULES = {0: "tier: 0", 1: "tier: 1", 2: "tier: 2", "deny": "deny: Closed."}
SHOP_RULES["pair"] = "tier: 1, approvers: {count: 2}"
SPELLINGS = ("approver-a", "Approver-A", "approver-b")
WAIT, APPROVAL_VALID, EXPIRES = 25, 3600, 86_400
MAY_HAVE_LEFT = ("unknown", "sent")
MUST_BE_REACHED = {
    *(("pending", to) for to in ("approved", "rejected", "expired", "withdrawn")),
    *(("approved", to) for to in ("sending", "revoked", "expired")),
    *(("sending", to) for to in ("sent", "unknown", "approved", "revoked")),
    *("sent for a client", "sent later", "kept answer"),
    *("sent for a pair", "taken back", "voided"),
}

turns = st.sampled_from([None, None, None, 0, 1, 2, 3, 4, 6, 8, 11])
weathers = st.lists(st.sampled_from([None, True, True, None, False]), min_size=2, max_size=5)
picks = st.integers(0, 3)
calls = st.tuples(
    st.sampled_from([SHOP, SHOP, SHOP, BANK]),
    st.sampled_from([b"amount=100", b"amount=100", b"amount=900"]),
    st.sampled_from([None, "first", "second"]),
    st.sampled_from([False, False, True]),
)


@dataclass
class Approval:
    shown: HoldDetails
    at: float
    people: frozenset
    ended_by: str | None = None


class Promises(RuleBasedStateMachine):
    def __init__(self, folder, policies, reached, has_features):
        super().__init__()
        self.has_features = has_features
        self.folder, self.policies, self.reached = folder, policies, reached
        self.now, self.shop_tier, self.keys = 1_800_000_000.0, 1, Keys.kept_in(folder)
        self.lives = (folder / f"n_{number}" for number in itertools.count())
        self.requests, self.sends, self.breaches = [], [], []
        self.approvals, self.verdicts, self.holds_named = {}, {}, set()
        self.endorsers, self.names = defaultdict(set), itertools.cycle(SPELLINGS)
        self.kills_set, self.kills_in_force = set(), {}
        self.events, self.verifier = [], Verifier()
        (first := next(self.lives)).mkdir()
        self.process = Process(first, self)

    def teardown(self):
        self.reached.update((event.get("from"), event.get("to")) for event in self.events)
        lost = [event for event in self.events if event["type"] == "hold.endorsement_revoked"]
        self.reached.update("voided" if "kill" in event else "taken back" for event in lost)
        self.process.close()

    @property
    def policy(self):
        return self.policies[self.shop_tier]

    # What agents, people, the network and the machine do.

    @initialize(calls=st.lists(calls, min_size=2, max_size=4), weather=weathers)
    def begin_with_holds(self, calls, weather):
        self.weather = partial(next, itertools.cycle(weather))
        for call in calls:
            self.request(call, None)
        self.approve(0, None)

    @rule(call=calls, turns=turns)
    def request(self, call, turns):
        host, body, key, later = call
        request = order(body, key, host)
        if later:
            request = replace(request, headers=(*request.headers, ("Holdshort-Deliver", "later")))
        self.requests.append(request)
        self._do(self.process.line("agent").call(request), turns)

    @rule(pick=picks, turns=turns)
    def retry(self, pick, turns):
        self._do(self.process.line("agent").call(_pick(self.requests, pick)), turns)

    @rule(pick=picks, turns=turns)
    def client_leaves(self, pick, turns):
        present = [line for line in self.process.lines if line.has_client and not line.gone.done()]
        if line := _pick(present, pick):
            line.gone.set_result(None)
        self.process.run(turns)

    @precondition(lambda self: any(line.is_waiting for line in self.process.lines))
    @rule(pick=picks, works=st.booleans(), turns=turns)
    def stalled_send_ends(self, pick, works, turns):
        _pick([line for line in self.process.lines if line.is_waiting], pick).advance(works=works)
        self.process.run(turns)

    @rule(pick=picks, turns=turns)
    def approve(self, pick, turns):
        if hold := _pick(self._holds("state = 'pending'"), pick):
            self._do(self._approve(hold), turns)

    @rule(turns=turns)
    def everyone_presses_on(self, turns):
        """It also follows each upset, while what that should have stopped is still there."""
        for line in self.process.lines:
            if line.is_waiting:
                line.advance(works=True)
        for hold in self._holds("state = 'pending'")[-2:]:
            self._do(self._approve(hold), turns)
        for pick in range(2):
            self.retry(pick, turns)

    @rule(pick=picks, turns=turns, by_agent=st.booleans())
    def reject_or_withdraw(self, pick, turns, by_agent):
        if hold := _pick(self._holds("state IN ('pending', 'approved', 'sending')"), pick):
            self._do(self._withdraw(hold) if by_agent else self._reject(hold), turns)

    @rule(pick=picks, turns=turns)
    def take_back(self, pick, turns):
        if hold := _pick(self._holds("state IN ('pending', 'approved', 'sending')"), pick):
            self._do(self._revoke(hold), turns)
        self.everyone_presses_on(turns)

    @rule(host=st.sampled_from([None, SHOP, BANK]), turns=turns, is_brief=st.booleans())
    def kill(self, host, turns, is_brief):
        self._do(self._kill(kills.KillScope(host=host)), turns)
        if is_brief:
            self.resume(turns)
        self.everyone_presses_on(turns)

    @rule(turns=turns, is_kill=st.booleans())
    def upset_between_two_approvals(self, turns, is_kill):
        self.process.run()
        self.shop_tier = "pair"
        self.request((SHOP, b"amount=%d" % len(self.requests), None, False), None)
        self.approve(0, turns)
        if is_kill:
            self.kill(SHOP, turns, is_brief=True)
            return
        for hold in self._holds("state = 'pending'")[-1:] * len(SPELLINGS):
            self._do(self._revoke(hold), turns)
        self.everyone_presses_on(turns)

    @precondition(lambda self: self.process.switch.in_force)
    @rule(turns=turns)
    def resume(self, turns):
        self.process.run()
        self.kills_in_force.clear()
        self._do(self.process.switch.resume(None, "operator", "All clear."), turns)

    @rule(tier=st.sampled_from(["pair", 2, 1, "deny", 1, "pair", 0]), turns=turns)
    def change_policy(self, tier, turns):
        self.process.run()
        self.shop_tier = tier
        self.everyone_presses_on(turns)

    @rule(seconds=st.sampled_from([APPROVAL_VALID, 1, WAIT, 301, EXPIRES]), turns=turns)
    def clock_jumps(self, seconds, turns):
        self.process.run()
        self.now += seconds
        self.everyone_presses_on(turns)

    @rule(turns=turns)
    def holds_are_abandoned(self, turns):
        """One with an approval, and one without."""
        for _ in range(2):
            self.request((BANK, b"amount=%d" % len(self.requests), None, False), None)
        self.now += WAIT
        self.process.run()
        self.approve(0, None)
        self.clock_jumps(EXPIRES, turns)

    @rule(turns=turns)
    def crash_and_restart(self, turns):
        self.process.crash(folder := next(self.lives))
        self.process = Process(folder, self)
        assert not self._holds("state = 'sending'"), "4: a dead process's send was left open"
        self.everyone_presses_on(turns)

    # What the node does, judged as it happens.

    def released(self, line):
        tier = self.shop_tier if line.request.host == SHOP else 1
        approval = self.approvals.get(line.permit.hold_id)
        if approval is None:
            self._expect(tier == 0 and not line.permit.hold_id, "1: released with no approval")
            return
        self._expect(self.now < approval.at + APPROVAL_VALID, "1: the approval had expired")
        if tier == "pair":
            self._expect(len(approval.people) == 2, "1: released with no quorum")
            self.reached["sent for a pair"] += 1
            tier = 1
        is_allowed = tier != "deny" and tier <= approval.shown.hold.tier
        self._expect(is_allowed, "1: the policy had become stricter")

    def departed(self, line):
        request, hold = line.request, line.permit.hold_id
        is_killed = any(kill in (None, request.host) for kill in self.kills_in_force.values())
        self._expect(not is_killed, "3: it left under a kill")
        if approval := self.approvals.get(hold):
            self._expect(approval.ended_by != "withdrawal", "1: it had been withdrawn")
            self._expect(approval.ended_by != "revocation", "1: it had been taken back")
            self._expect(approval.ended_by != "kill", "3: its approval outlived a kill")
            shown = approval.shown.description
            is_as_shown = (shown.url, shown.body) == (request.origin + request.target, request.body)
            self._expect(is_as_shown, "2: it is not what the approver saw")
            is_first = all(sent.permit.hold_id != hold for sent in self.sends)
            self._expect(is_first, "2: one approval was sent twice")
        if not line.has_client:
            self._expect(request in filter(_is_later, self.requests), "5: sent unasked")
        self.sends.append(line)
        self.reached["sent for a client" if line.has_client else "sent later"] += 1

    def told(self, line, outcome):
        has_arrived = receipt(line.request) in [receipt(sent.request) for sent in self.sends]
        if isinstance(outcome, Response):
            self._expect(has_arrived, "5: told of a success that did not happen")
            self._expect(outcome.body == receipt(line.request), "5: given another's answer")
            self.reached["kept answer"] += 1
            return
        self.holds_named |= {outcome.hold} - {None}
        is_asked_for = outcome.status == "queued" and _is_later(line.request)
        self._expect(outcome.code >= 400 or is_asked_for, "5: a refusal reads as a success")
        self._expect(has_arrived or outcome.status != "sent", "5: told that it was sent")
        self._expect(outcome.status in MAY_HAVE_LEFT or not line.has_left(), "5: told not sent")

    @invariant()
    def nothing_left_or_was_said_wrongly(self):
        assert not self.breaches, self.breaches[0]

    @invariant()
    def nothing_is_lost_and_the_log_tells_it_all(self):
        self.process.read(self._check_store)

    def _check_store(self, tx):
        for _, line in chain.lines(tx, after=len(self.events), limit=1000):
            self.verifier.check(line)
            self.events.append(json.loads(line))
        assert chain.head(tx) == (self.verifier.count, self.verifier.head), "4: events are lost"
        states = {row["id"]: row["state"] for row in tx.rows("SELECT id, state FROM holds")}
        assert replay(self.events) == states, "4: the log gives other states"
        ended = {states[hold] for hold, approval in self.approvals.items() if approval.ended_by}
        assert "approved" not in ended, "3: an approval still stands after a kill or withdrawal"
        for hold in records.select(tx, "state = 'pending'"):
            given = quorum.load(tx, hold.id, hold.created_at).endorsements
            people = {each.person.lower() for each in given}
            assert people <= self._endorsers(tx, hold), "3: a partial approval outlived a kill"
        assert self.holds_named <= states.keys(), "4: a hold is lost"
        kept = tx.rows("SELECT hold, verdict FROM decisions")
        assert self.verdicts.items() <= {tuple(row.values()) for row in kept}, "4: lost decision"
        logged = {event["kill"] for event in self.events if event["type"] == "kill.set"}
        assert self.kills_set <= logged, "4: a kill is not in the log"
        acting = {kill.id for kill in self.process.switch.in_force}
        assert self.kills_in_force.keys() <= acting, "4: a kill is lost"

    async def _approve(self, hold):
        def approve(tx, local_kills=self.process.switch.in_force):
            who = person(next(self.names))
            terms = {"local_kills": local_kills, "policy": self.policy.oversight}
            shown = decisions.approve(tx, hold.id, who, reason="Read.", **terms)
            people = self._endorsers(tx, hold)
            people.add(who.person.lower())
            self._expect(hold.id not in self.verdicts, "1: a hold was decided twice")
            self._expect(self.now < hold.created_at + EXPIRES, "1: the hold had expired")
            if is_met := shown.hold.state == "approved":
                self.approvals[hold.id] = Approval(shown, self.now, frozenset(people))
            return is_met

        with suppress(Conflict):
            if await self.process.store.write(approve):
                self.verdicts[hold.id] = "approve"

    async def _revoke(self, hold):
        def revoke(tx):
            who = person(next(self.names))
            state = decisions.revoke(tx, hold.id, who, policy=self.policy.oversight).hold.state
            self._endorsers(tx, hold).discard(who.person.lower())
            return state

        with suppress(Conflict):
            if await self.process.store.write(revoke) == "revoked":
                self.approvals[hold.id].ended_by = "revocation"

    def _endorsers(self, tx, hold):
        """Who has approved it since the last kill that covered it."""
        covering = "SELECT id FROM kills WHERE host IS NULL OR host = :host"
        return self.endorsers[hold.id, len(tx.rows(covering, host=hold.host))]

    async def _reject(self, hold):
        with suppress(Conflict):
            reject = partial(decisions.reject, hold_id=hold.id, who=APPROVER, reason="No.")
            await self.process.store.write(partial(reject, policy=self.policy.oversight))
            self.verdicts[hold.id] = "reject"

    async def _withdraw(self, hold):
        with suppress(Conflict):
            withdraw = partial(decisions.withdraw, hold_id=hold.id, agent="agent")
            await self.process.store.write(withdraw)
            if approval := self.approvals.get(hold.id):
                approval.ended_by = "withdrawal"

    async def _kill(self, scope):
        report = await self.process.switch.kill(scope, "operator")
        self.kills_set.add(report.kill.id)
        self.kills_in_force[report.kill.id] = scope.host
        for approval in self.approvals.values():
            if scope.host in (None, approval.shown.hold.host):
                approval.ended_by = "kill"

    def _do(self, coroutine, turns):
        self.process.start(coroutine)
        self.process.run(turns)

    def _holds(self, condition):
        return self.process.read(lambda tx: records.select(tx, f"{condition} ORDER BY seq"))

    def _expect(self, is_kept, breach):
        # Not raised here, where the product would catch it.
        if not is_kept:
            self.breaches.append(breach)


def _pick(items, pick):
    return items[-1 - pick % len(items)] if items else None


def _is_later(request):
    return bool(request.header("holdshort-deliver"))


@pytest.mark.parametrize("has_features", [False, True], ids=["core alone", "all features"])
def test_the_five_promises_hold_after_every_step(tmp_path, has_features):
    wanted = MUST_BE_REACHED if has_features else MUST_BE_REACHED - {"sent later"}
    policies, reached = {}, Counter()
    for tier, text in SHOP_RULES.items():
        file = tmp_path / "policy.yaml"
        file.write_text(f"rules: [{{name: shop, match: {{host: {SHOP}}}, {text}}}]")
        policies[tier] = load_policy(file)

    # Past its tenth example Hypothesis mostly varies earlier ones, so short runs reach further.
    for number in range(30):
        if number >= 4 and reached.keys() >= wanted:
            break
        machine = seed(number)(lambda: Promises(tmp_path, policies, reached, has_features))
        run_state_machine_as_test(
            machine, settings=settings(max_examples=10, stateful_step_count=15)
        )

    missed = wanted - reached.keys()
    assert not missed, f"no history reached {missed}"
