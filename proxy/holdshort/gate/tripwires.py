"""Kills an agent that is rejected, denied or held too often."""

import time
from collections import defaultdict, deque
from collections.abc import Callable
from datetime import datetime

from holdshort.actions.request import Request
from holdshort.audit.chain import SYSTEM, Event
from holdshort.base.ids import derived_id
from holdshort.base.units import format_duration
from holdshort.gate.node import Node
from holdshort.holds.kills import Level, Scope, Source
from holdshort.policy.schema import MOST_STRIKES
from holdshort.policy.verdict import Verdict

_COUNTED = {"hold.opened": "holds", "hold.rejected": "rejections"}


class Tripwires:
    def __init__(
        self,
        node: Node,
        clock: Callable[[], float] = time.monotonic,
        serves: Callable[[str], bool] = lambda _: True,
    ) -> None:
        """`serves` tells this node's agents from the rest of a fleet's, which have other rules."""
        self._node, self._clock, self._serves = node, clock, serves
        self._strikes: dict[tuple[str, str], deque[float]] = defaultdict(
            lambda: deque(maxlen=MOST_STRIKES)
        )

    def notice(self, event: Event) -> None:
        # What a grant covers asked nobody, and a canary is not the agent's doing.
        if (kind := _COUNTED.get(event["type"])) and not ("grant" in event or "canary" in event):
            if not self._node.store.is_shared:
                self._strike(event["agent"], kind, self._clock())
            elif self._serves(event["agent"]):
                # By the log's time, since a node that catches up reads old events all at once.
                when = datetime.fromisoformat(event["time"]).timestamp()
                self._strike(event["agent"], kind, when, event["hash"])

    def observe(self, outcome: str, request: Request, agent: str, verdict: Verdict) -> None:
        # A quiet denial is an SDK's doing, such as telemetry, and not the agent's.
        if outcome == "denied" and not verdict.quiet:
            self._strike(agent, "denials", self._clock())

    def _strike(self, agent: str, kind: str, now: float, cause: str | None = None) -> None:
        """Every replica sees the same `cause`, and so trips the same kill."""
        wires = [
            (wire, most)
            for wire in self._node.policy().written.tripwires
            if (most := getattr(wire, kind)) and (not wire.agent or agent in wire.agent)
        ]
        if not wires:
            return
        strikes, switch = self._strikes[agent, kind], self._node.switch
        strikes.append(now)
        for wire, most in wires:
            scope = Scope(Level(wire.level), agent)
            is_tripped = len(strikes) >= most and now - strikes[-most] <= wire.within
            if is_tripped and not any(kill.scope == scope for kill in switch.in_force):
                reason = f"Tripwire: {most:,} {kind} within {format_duration(wire.within)}."
                kill_id = cause and derived_id("k", f"{cause} {scope.level}")
                switch.trip(scope, SYSTEM, reason, Source.TRIPWIRE, kill_id)

    def forgive(self, event: Event) -> None:
        """Whoever lifts a kill has seen what led to it, so the count starts again."""
        if event["type"] == "kill.lifted" and event.get("source") == Source.TRIPWIRE:
            for key in [key for key in self._strikes if key[0] == event.get("agent")]:
                del self._strikes[key]
