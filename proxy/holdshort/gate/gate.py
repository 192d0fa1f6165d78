"""Judge, then pass, refuse or hold. `ports` says how a listener uses it."""

from functools import partial

from holdshort.actions import websocket
from holdshort.actions.request import BodyNeeded, Request, Response
from holdshort.gate import identities, later, messages, patience
from holdshort.gate.describing import visit_of
from holdshort.gate.journal import Journal
from holdshort.gate.node import Node
from holdshort.gate.offload import offload
from holdshort.gate.passages import Clearance
from holdshort.gate.ports import Caller, Passage
from holdshort.gate.refusal import Refusal, Status, not_sent
from holdshort.gate.room import WaitingRoom
from holdshort.gate.screening import Screening
from holdshort.gate.sockets import SocketPassage
from holdshort.gate.taps import tap_for
from holdshort.gate.waiting import Waiting
from holdshort.gate.wishes import BadWish, Wishes
from holdshort.holds import budgets, visits
from holdshort.holds.model import Subject, Visit
from holdshort.policy.exposure import LARGEST_READ_FIRST, BodyPreferred
from holdshort.policy.policy import Policy
from holdshort.policy.verdict import Verdict
from holdshort.store.interface import StoreError, Transaction, Work

type Outcome = Passage | Refusal | Response


class Gate:
    def __init__(
        self,
        node: Node,
        *,
        wait: float | None = None,
        shadow: bool = False,
        max_body: int = LARGEST_READ_FIRST,
    ) -> None:
        """`wait` overrides the policy's. With `shadow`, what would be held passes."""
        self._node = node
        self._wait = wait
        self._read_first = min(max_body, LARGEST_READ_FIRST)
        self._shadow = shadow
        self.journal = Journal(node)
        self.room = WaitingRoom()

    async def admit(self, request: Request, caller: Caller) -> Outcome:
        """Raises BodyNeeded, having done nothing, if it cannot go on without the body."""
        policy = self._node.policy()
        try:
            verdict = await self._node.judge(policy, request, caller.agent)
        except BodyPreferred as preferred:
            if preferred.size <= self._read_first:
                raise
            verdict = preferred.otherwise
        if verdict.denial is None and identities.wants_body(request):
            raise BodyNeeded
        outcome = await self._act(request, caller, policy, verdict)
        if isinstance(outcome, Clearance):
            outcome.tap = tap_for(self._node, request, caller.agent, verdict)
            if websocket.is_upgrade(request):
                # The policy may have changed while it was held. Either can have its messages gated.
                gates = verdict.gates_messages or outcome.gates_messages
                event = self.journal.about(request, caller.agent, verdict)
                return SocketPassage(self._node, caller, outcome, event, gates_messages=gates)
        return outcome

    def refused(self, refusal: Refusal, agent: str, host: str | None) -> None:
        """Record a refusal that a listener made by itself."""
        self.journal.refused_unjudged(refusal, agent, host)

    async def _act(
        self, request: Request, caller: Caller, policy: Policy, verdict: Verdict
    ) -> Outcome:
        if verdict.denial is not None:
            refusal = messages.denied(verdict)
            return await self.journal.refused(refusal, request, caller.agent, verdict)
        if request.body is None and (verdict.charges or not verdict.passes):
            raise BodyNeeded
        if verdict.passes or self._shadow:
            return await self._pass(request, caller, policy, verdict)
        return await self._hold(request, caller, policy, verdict)

    async def _pass(
        self, request: Request, caller: Caller, policy: Policy, verdict: Verdict
    ) -> Outcome:
        node, agent = self._node, caller.agent
        subject = Subject(agent, request.host, verdict.rule, verdict.is_read)
        if (verdict.charges or not verdict.is_read) and not node.switch.covering(subject):
            passing = self.journal.passing(request, agent, verdict)
            record: Work[frozenset[str] | None] = passing
            if verdict.charges and verdict.passes:
                visit = await visit_of(node, request, agent, policy, verdict)
                record = partial(_within_budget, visit=visit, record=passing)
            try:
                spent = await node.store.write(record)
            except StoreError:
                return await self.journal.refused(messages.store_down(), request, agent, verdict)
            if spent:
                verdict = await node.judge(policy, request, agent, spent)
                return await self._act(request, caller, policy, verdict)
        if kill := node.switch.covering(subject):
            return await self.journal.refused(messages.killed(kill), request, agent, verdict)
        self.journal.note("passed" if verdict.passes else "shadowed", request, agent, verdict)
        if verdict.screen is None or self._shadow:
            return Clearance(node, caller, subject)
        return Screening(
            node,
            caller,
            subject,
            journal=self.journal,
            request=request,
            verdict=verdict,
            upload=verdict.screen(),
            largest_held=self._read_first,
        )

    async def _hold(
        self, request: Request, caller: Caller, policy: Policy, verdict: Verdict
    ) -> Outcome:
        node, agent = self._node, caller.agent
        visit = await visit_of(node, request, agent, policy, verdict)
        try:
            wishes = Wishes.of(request)
            if wishes.later or verdict.later:
                wrap = partial(later.with_parcel, asked=wishes.later)
                visit = await offload(request, wrap, visit, request, node.keys)
        except (BadWish, later.CannotWait) as error:
            refusal = not_sent(Status.ERROR, str(error), code=400)
            return await self.journal.refused(refusal, request, agent, verdict)
        waiting = Waiting(node, self.room, request, caller, visit)
        outcome = await waiting.outcome(
            self._patience(request, visit, wishes),
            lambda hold_id: self.journal.note("held", request, agent, visit.verdict, hold_id),
        )
        if isinstance(outcome, Refusal) and waiting.hold_id is None:
            return await self.journal.refused(outcome, request, agent, visit.verdict)
        return outcome

    def _patience(self, request: Request, visit: Visit, wishes: Wishes) -> float:
        if wishes.wait is not None:
            return wishes.wait
        # Nobody decides at once on a body that cannot be read, so say so without delay.
        if visit.description.unreadable:
            return 0
        wait = visit.policy.defaults.wait if self._wait is None else self._wait
        return patience.fit(wait, request)


def _within_budget(tx: Transaction, visit: Visit, record: Work[None]) -> frozenset[str]:
    """Spend and record, or return the rules that cannot let it pass."""
    charges = visit.verdict.charges
    # Once a person has been asked, room in the budget must not go round their answer.
    if visits.has_a_hold(tx, visit):
        return frozenset(charge.rule for charge in charges)
    spent = budgets.spend(tx, charges)
    if not spent:
        record(tx)
    return spent
