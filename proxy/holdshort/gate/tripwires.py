"""Kills an agent that is rejected, denied or held too often."""

import time
from collections import defaultdict, deque
from collections.abc import Callable

from holdshort.actions.request import Request
from holdshort.audit.chain import SYSTEM, Event
from holdshort.base.units import format_duration
from holdshort.gate.node import Node
from holdshort.holds.kills import Level, Scope, Source
from holdshort.policy.schema import MOST_STRIKES
from holdshort.policy.verdict import Verdict

_COUNTED = {"hold.opened": "holds", "hold.rejected": "rejections"}


class Tripwires:
    def __init__(self, node: Node, clock: Callable[[], float] = time.monotonic) -> None:
        self._node, self._clock = node, clock
        self._strikes: dict[tuple[str, str], deque[float]] = defaultdict(
            lambda: deque(maxlen=MOST_STRIKES)
        )

    def notice(self, event: Event) -> None:
        # What a grant covers asked nobody, and a canary is not the agent's doing.
        if (kind := _COUNTED.get(event["type"])) and not ("grant" in event or "canary" in event):
            self._strike(event["agent"], kind)

    def observe(self, outcome: str, request: Request, agent: str, verdict: Verdict) -> None:
        # A quiet denial is an SDK's doing, such as telemetry, and not the agent's.
        if outcome == "denied" and not verdict.quiet:
            self._strike(agent, "denials")

    def _strike(self, agent: str, kind: str) -> None:
        wires = [
            (wire, most)
            for wire in self._node.policy().written.tripwires
            if (most := getattr(wire, kind)) and (not wire.agent or agent in wire.agent)
        ]
        if not wires:
            return
        now, strikes, switch = self._clock(), self._strikes[agent, kind], self._node.switch
        strikes.append(now)
        for wire, most in wires:
            scope = Scope(Level(wire.level), agent)
            is_tripped = len(strikes) >= most and now - strikes[-most] <= wire.within
            if is_tripped and not any(kill.scope == scope for kill in switch.in_force):
                reason = f"Tripwire: {most:,} {kind} within {format_duration(wire.within)}."
                switch.trip(scope, SYSTEM, reason, Source.TRIPWIRE)

    def forgive(self, event: Event) -> None:
        """Whoever lifts a kill has seen what led to it, so the count starts again."""
        if event["type"] == "kill.lifted" and event.get("source") == Source.TRIPWIRE:
            for key in [key for key in self._strikes if key[0] == event.get("agent")]:
                del self._strikes[key]
