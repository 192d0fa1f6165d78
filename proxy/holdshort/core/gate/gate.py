"""Judge, then pass, refuse or hold. `ports` says how a listener uses it."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from holdshort.core.gate import client_timeouts, messages
from holdshort.core.gate.agent_options import AgentOptions, BadOption
from holdshort.core.gate.describing import describe
from holdshort.core.gate.kill_watch import Killed, KillWatch
from holdshort.core.gate.listener import Caller, Permit, ReadBody
from holdshort.core.gate.observers import observer_for
from holdshort.core.gate.open_streams import StreamTerms, review
from holdshort.core.gate.permits import BasePermit
from holdshort.core.gate.refusal import Refusal, Status, not_sent
from holdshort.core.gate.streamed_upload import UploadPermit
from holdshort.core.gate.verdict_log import VerdictLog
from holdshort.core.gate.waiting import Waiting
from holdshort.core.gate.waiting_room import WaitingRoom
from holdshort.core.gate.websocket_permit import WebSocketPermit
from holdshort.core.holds import budgets, capacity, matching
from holdshort.core.holds.capacity import Overloaded
from holdshort.core.holds.model import GatedRequest, Subject
from holdshort.core.kills import kills
from holdshort.core.kills.kills import Kill
from holdshort.core.node import Node
from holdshort.core.offload import offload
from holdshort.features.asking.asking import Asking
from holdshort.features.credentials import token_identities
from holdshort.features.deferred import stored_request
from holdshort.features.previews.compose import reads_for
from holdshort.features.previews.origin_reader import InternalClients, Readers
from holdshort.features.previews.previewer import Previewer, wanting_a_preview
from holdshort.policy.policy import Policy
from holdshort.policy.verdict import Verdict
from holdshort.request import websocket
from holdshort.request.effect import Effect
from holdshort.request.http import Request, Response
from holdshort.store.interface import StoreError, Transaction, Work

type Outcome = Permit | Refusal | Response

LARGEST_READ_FIRST = 8 << 20
_UNWATCHED = nullcontext()


class Gate:
    def __init__(
        self,
        node: Node,
        *,
        wait: float | None = None,
        shadow: bool = False,
        max_body: int = LARGEST_READ_FIRST,
        errands: InternalClients | None = None,
    ) -> None:
        """`wait` overrides the policy's. With `shadow`, what would be held passes."""
        self._node = node
        self._wait = wait
        self._read_first = min(max_body, LARGEST_READ_FIRST)
        self._shadow = shadow
        self._readers = Readers(node, errands)
        self._retries = client_timeouts.Retries()
        self.kill_watch = KillWatch(node.switch)
        self.journal = VerdictLog(node)
        self.room = WaitingRoom()
        self.asking = Asking(node, self.journal, self._readers)

    async def admit(
        self, request: Request, caller: Caller, read_body: ReadBody | None = None
    ) -> Outcome:
        """`read_body` must be given if the request's body is unread."""
        try:
            return await self._admit(request, caller, read_body)
        except Killed as killed:
            self.refused(killed.refusal, caller.agent, request.host)
            return killed.refusal

    async def _admit(self, request: Request, caller: Caller, read_body: ReadBody | None) -> Outcome:
        node, policy, verdict = self._node, self._node.policy(), None
        if request.body is None:
            verdict = await offload(
                request, policy.judge_if_possible, request, caller.agent, node.tools
            )
            if read_body and (verdict is None or self._needs_body(request, verdict)):
                whole = await read_body()
                if isinstance(whole, Refusal):
                    self.refused(whole, caller.agent, request.host)
                    return whole
                request, policy, verdict = whole, node.policy(), None
        if verdict is None:
            async with self.kill_watch.over(caller, request.host) if request.body else _UNWATCHED:
                verdict = await node.judge(policy, request, caller.agent)
        outcome = await self._act(request, caller, policy, verdict)
        if isinstance(outcome, BasePermit):
            outcome.tap = outcome.tap or observer_for(self._node, request, caller.agent, verdict)
            if request.body is None or websocket.is_upgrade(request):
                return self._lease(outcome, request, caller, policy, verdict)
        return outcome

    def refused(self, refusal: Refusal, agent: str, host: str | None) -> None:
        """Record a refusal that a listener made by itself."""
        self.journal.refused_unjudged(refusal, agent, host)

    def _needs_body(self, request: Request, verdict: Verdict) -> bool:
        if verdict.denial is not None:
            return False
        size = request.declared_size
        is_small = verdict.screen is not None and size is not None and size <= self._read_first
        is_held = bool(verdict.charges or (verdict.plans and verdict.may_be_raised))
        return is_small or is_held or not verdict.passes or token_identities.wants_body(request)

    def _lease(
        self, leave: BasePermit, request: Request, caller: Caller, policy: Policy, verdict: Verdict
    ) -> Permit:
        """For what can go on sending, and so must answer to each later policy too."""
        # The policy may have changed while it was held. Either can have its messages gated.
        gates = verdict.gates_messages or leave.gates_messages
        terms = StreamTerms(
            request, leave.tier, gates, isinstance(leave, UploadPermit), self._shadow
        )
        lease: BasePermit | WebSocketPermit = leave
        if websocket.is_upgrade(request):
            event = self.journal.about(request, caller.agent, verdict)
            lease = WebSocketPermit(self._node, caller, leave, event, terms)
        else:
            leave.terms = terms
        if self._node.policy() is not policy:
            review(self._node, lease)
        return lease

    async def _act(
        self, request: Request, caller: Caller, policy: Policy, verdict: Verdict
    ) -> Outcome:
        if verdict.denial is not None:
            refusal = messages.denied(verdict)
            return await self.journal.refused(refusal, request, caller.agent, verdict)
        if verdict.plans and verdict.passes and verdict.may_be_raised and not self._shadow:
            return await self._count(request, caller, policy, verdict)
        if verdict.passes or self._shadow:
            return await self._pass(request, caller, policy, verdict)
        return await self._hold(request, caller, policy, verdict)

    async def _count(
        self, request: Request, caller: Caller, policy: Policy, verdict: Verdict
    ) -> Outcome:
        """Tier 0, unless it affects too much."""
        node, agent = self._node, caller.agent
        previewer = Previewer(self._readers, request, agent)
        visit = await self._visit(request, caller, policy, verdict)
        try:
            is_held = await node.store.read(partial(_is_held, visit=visit))
        except Overloaded as error:
            kill = node.switch.covering(visit.subject)
            refusal = messages.killed(kill) if kill else messages.overloaded(str(error))
            return await self.journal.refused(refusal, request, agent, verdict)
        except StoreError:
            return await self.journal.refused(messages.store_down(), request, agent, verdict)
        verdict = replace(verdict, tier=1) if is_held else await previewer.counted(verdict)
        if node.policy().version != policy.version:
            policy = node.policy()
            return await self._act(
                request, caller, policy, await node.judge(policy, request, agent)
            )
        if verdict.passes:
            return await self._pass(request, caller, policy, verdict)
        effect = Effect.EXPOSE if verdict.effect is Effect.READ else verdict.effect
        return await self._hold(request, caller, policy, replace(verdict, effect=effect), previewer)

    async def _pass(
        self, request: Request, caller: Caller, policy: Policy, verdict: Verdict
    ) -> Outcome:
        node, agent = self._node, caller.agent
        subject = Subject(agent, request.host, verdict.rule, verdict.is_read)
        if (verdict.charges or not verdict.is_read) and not node.switch.covering(subject):
            passing = self.journal.passing(request, agent, verdict)
            record: Work[frozenset[str] | None] = passing
            if verdict.charges and verdict.passes:
                visit = await self._visit(request, caller, policy, verdict)
                record = partial(_within_budget, visit=visit, record=passing)
            try:
                spent = await node.write_for(
                    agent, lambda tx: kills.unless_killed(tx, subject, record)
                )
            except StoreError:
                return await self.journal.refused(messages.store_down(), request, agent, verdict)
            if isinstance(spent, Kill):
                return await self.journal.refused(messages.killed(spent), request, agent, verdict)
            if spent:
                verdict = await node.judge(policy, request, agent, spent)
                return await self._act(request, caller, policy, verdict)
        if kill := node.switch.covering(subject):
            return await self.journal.refused(messages.killed(kill), request, agent, verdict)
        self.journal.note("passed" if verdict.passes else "shadowed", request, agent, verdict)
        if verdict.screen is None or self._shadow:
            return BasePermit(node, caller, subject)
        return UploadPermit(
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
        self,
        request: Request,
        caller: Caller,
        policy: Policy,
        verdict: Verdict,
        previewer: Previewer | None = None,
    ) -> Outcome:
        node, agent = self._node, caller.agent
        visit = wanting_a_preview(await self._visit(request, caller, policy, verdict))
        previewer = previewer or Previewer(self._readers, request, agent)
        try:
            wishes = AgentOptions.of(request)
            if wishes.later or verdict.later:
                wrap = partial(stored_request.with_stored_request, asked=wishes.later)
                visit = await offload(request, wrap, visit, request, node.keys)
        except (BadOption, stored_request.CannotWait) as error:
            refusal = not_sent(Status.ERROR, str(error), code=400)
            return await self.journal.refused(refusal, request, agent, verdict)
        waiting = Waiting(node, self.room, request, caller, visit, previewer)
        call = (visit.fingerprint, visit.retry_key)
        wait = self._retries.resume(call, self._patience(request, visit, wishes))
        outcome = await waiting.outcome(
            wait.seconds,
            lambda hold_id: self.journal.note("held", request, agent, visit.verdict, hold_id),
        )
        if isinstance(outcome, Refusal) and waiting.hold_id is None:
            return await self.journal.refused(outcome, request, agent, visit.verdict)
        if isinstance(outcome, Refusal) and not self.room.is_closing:
            return self._retries.answer(call, wait, outcome)
        return outcome

    async def _visit(
        self, request: Request, caller: Caller, policy: Policy, verdict: Verdict
    ) -> GatedRequest:
        async with self.kill_watch.over(caller, request.host, verdict):
            return await describe(self._node, request, caller.agent, policy, verdict)

    def _patience(
        self, request: Request, visit: GatedRequest, wishes: AgentOptions
    ) -> client_timeouts.ClientTimeout:
        client = visit.policy.shelf.client(request.header("user-agent"))
        # Nobody decides at once on a body that cannot be read, so tell a single call without delay.
        is_unreadable = visit.description.unreadable and not request.large_body
        if is_unreadable and wishes.wait is None and client.wait is None:
            return client_timeouts.ClientTimeout(0)
        return client_timeouts.of(request, visit.policy, self._wait, wishes.wait)


def _is_held(tx: Transaction, visit: GatedRequest) -> bool:
    """Raises Overloaded if it is not, and the origin would be read for a hold that cannot open."""
    # Once a person has been asked, a lower count must not go round their answer.
    if matching.has_a_hold(tx, visit):
        return True
    if reads_for(visit.verdict):
        capacity.check(tx, visit.policy.limits, visit.agent, visit.description.size)
    return False


def _within_budget(tx: Transaction, visit: GatedRequest, record: Work[None]) -> frozenset[str]:
    """Spend and record, or return the rules that cannot let it pass."""
    charges = visit.verdict.charges
    # Once a person has been asked, room in the budget must not go round their answer.
    if matching.has_a_hold(tx, visit):
        return frozenset(charge.rule for charge in charges)
    spent = budgets.spend(tx, charges)
    if not spent:
        record(tx)
    return spent
