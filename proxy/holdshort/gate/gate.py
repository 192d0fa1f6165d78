"""Judge, then pass, refuse or hold. `ports` says how a listener uses it."""

from holdshort.actions.request import BodyNeeded, Request, Response
from holdshort.gate import messages
from holdshort.gate.describing import visit_for
from holdshort.gate.journal import Journal
from holdshort.gate.node import Node
from holdshort.gate.offload import offload
from holdshort.gate.passages import Clearance
from holdshort.gate.ports import Caller, Passage
from holdshort.gate.refusal import Refusal
from holdshort.gate.room import WaitingRoom
from holdshort.gate.waiting import Waiting
from holdshort.holds.model import Subject
from holdshort.policy.policy import Policy
from holdshort.policy.verdict import Verdict
from holdshort.store.interface import StoreError


class Gate:
    def __init__(self, node: Node, *, wait: float | None = None) -> None:
        """`wait` overrides the policy's."""
        self._node = node
        self._wait = wait
        self.journal = Journal(node)
        self.room = WaitingRoom()

    async def admit(self, request: Request, caller: Caller) -> Passage | Refusal | Response:
        """Raises BodyNeeded, having done nothing, if it cannot go on without the body."""
        policy = self._node.policy()
        verdict = await offload(request, policy.judge, request, caller.agent)
        if verdict.denial is not None:
            refusal = messages.denied(verdict)
            return await self.journal.refused(refusal, request, caller.agent, verdict)
        if verdict.passes:
            return await self._pass(request, caller, verdict)
        if request.body is None:
            raise BodyNeeded
        return await self._hold(request, caller, policy, verdict)

    def refused(self, refusal: Refusal, agent: str, host: str | None) -> None:
        """Record a refusal that a listener made by itself."""
        self.journal.refused_unjudged(refusal, agent, host)

    async def _pass(self, request: Request, caller: Caller, verdict: Verdict) -> Passage | Refusal:
        node, agent = self._node, caller.agent
        subject = Subject(agent, request.host, verdict.rule, verdict.is_read)
        if not verdict.is_read and not node.switch.covering(subject):
            try:
                await node.store.write(self.journal.passing(request, agent, verdict))
            except StoreError:
                return await self.journal.refused(messages.store_down(), request, agent, verdict)
        if kill := node.switch.covering(subject):
            return await self.journal.refused(messages.killed(kill), request, agent, verdict)
        self.journal.note("passed", request, agent, verdict)
        return Clearance(node, caller, subject)

    async def _hold(
        self, request: Request, caller: Caller, policy: Policy, verdict: Verdict
    ) -> Passage | Refusal | Response:
        node, agent = self._node, caller.agent
        visit = await offload(request, visit_for, node, request, agent, policy, verdict)
        patience = policy.defaults.wait if self._wait is None else self._wait
        waiting = Waiting(node, self.room, request, caller, visit)
        outcome = await waiting.outcome(
            # Nobody decides at once on a body that cannot be read, so say so without delay.
            0 if visit.description.unreadable else patience,
            lambda hold_id: self.journal.note("held", request, agent, visit.verdict, hold_id),
        )
        if isinstance(outcome, Refusal) and waiting.hold_id is None:
            return await self.journal.refused(outcome, request, agent, visit.verdict)
        return outcome
