"""Where asking ahead joins the core: a real request finds the hold that was opened for it."""

from holdshort.core.holds.model import GatedRequest, Hold, State
from holdshort.core.hooks import GateHooks, HoldHooks
from holdshort.core.node import Node
from holdshort.features.asking import ahead
from holdshort.request.fingerprint.sketch import sketch
from holdshort.request.http import Request
from holdshort.store.interface import Transaction


class AskingGateHooks(GateHooks):
    def __init__(self, node: Node) -> None:
        self._key = node.keys.fingerprint

    def describe(self, gated: GatedRequest, request: Request) -> GatedRequest:
        if request.large_body:  # a sketch compares the body's values
            return gated
        agent, varies = gated.agent, gated.verdict.varies
        credentials = gated.policy.written.credentials
        injected = (each for each in credentials if each.is_for(agent, request.host, request.port))
        headers = [name for each in injected for name in each.headers]
        return gated.with_extra(sketch(request, agent, self._key, varies, gated.identity, headers))


class AskingHoldHooks(HoldHooks):
    def find_hold(self, tx: Transaction, gated: GatedRequest) -> Hold | None:
        return ahead.awaiting(tx, gated)

    def matched(self, tx: Transaction, hold: Hold, gated: GatedRequest) -> Hold:
        is_awaiting = hold.is_ahead and hold.state is not State.REJECTED
        return ahead.attach(tx, hold, gated) if is_awaiting else hold

    def opened(self, tx: Transaction, hold: Hold, gated: GatedRequest) -> None:
        ahead.save_sketch(tx, hold.id, gated)
