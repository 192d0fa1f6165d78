"""Where tasks join the core. These come after the hooks of grants, whose findings they read."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from holdshort.core.holds.model import GatedRequest, Hold, HoldDetails, State
from holdshort.core.hooks import Cover, GateHooks, HoldHooks
from holdshort.core.kills.kills import Kill
from holdshort.core.node import Node
from holdshort.features.grants import granting
from holdshort.features.grants.sequence_grants import SequenceStep
from holdshort.features.tasks import covering, ending, hold_scopes
from holdshort.features.tasks.scopes import RequestScope, completed, scope_of
from holdshort.request.fingerprint import account
from holdshort.request.http import Request
from holdshort.store.interface import Transaction


class TaskGateHooks(GateHooks):
    def __init__(self, node: Node) -> None:
        self._key = node.keys.fingerprint

    def describe(self, gated: GatedRequest, request: Request) -> GatedRequest:
        found = scope_of(request, gated.agent, gated.policy, gated.verdict)
        if found and not found.names_its_owner:
            found = replace(found, account=account(request, self._key, gated.identity))
        step = gated.extra(SequenceStep)
        if found and step and step.sequence and step.is_first:
            # Only a pack can put an upload's parts in its scope. Else each would need a person.
            if not found.is_from_a_pack:
                return gated
            # Other starts may wait on the hold of one of many, so only a person releases that.
            if not step.is_one_of_many_starts:
                found = replace(found, notice=step.sequence.notice)
        return gated.with_extra(found)


class TaskHoldHooks(HoldHooks):
    def cover(self, tx: Transaction, gated: GatedRequest) -> Cover | None:
        if (task := covering.find(tx, gated)) is None:
            return None
        approve = partial(granting.use, tx, grant=task, policy=gated.policy.version)
        step = gated.extra(SequenceStep)
        is_a_part = step and step.sequence and not (step.is_first or step.is_last)
        return Cover(task.id, approve, is_unread=bool(is_a_part))

    def review(self, tx: Transaction, hold: Hold, gated: GatedRequest) -> Hold:
        return covering.reviewed(tx, hold, gated)

    def opened(self, tx: Transaction, hold: Hold, gated: GatedRequest) -> None:
        found = completed(gated.extra(RequestScope), gated.description.preview)
        if found and gated.description.ask is None:
            hold_scopes.save(tx, hold.id, found)

    def moved(self, tx: Transaction, hold: Hold, actor: str) -> None:
        if hold.state is State.REVOKED and hold.grant_id is None:
            ending.after_taking_back(tx, hold, actor)

    def killed(self, tx: Transaction, kill: Kill) -> None:
        ending.after_kill(tx, kill)

    def details(self, tx: Transaction, found: Sequence[HoldDetails]) -> Sequence[HoldDetails]:
        pending = [each.hold.id for each in found if each.hold.state is State.PENDING]
        stored = hold_scopes.load_each(tx, pending) if pending else {}
        return [each.with_extra(stored.get(each.hold.id)) for each in found]
