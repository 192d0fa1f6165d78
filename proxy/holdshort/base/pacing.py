"""Pauses an agent after a long step of work, if another agent is being served.

Python runs one thread at a time, and a small call needs the interpreter hundreds of times. If
another agent's long step could run at each of those, the call would take seconds.
"""

import math
import time

LONG_STEP_SECONDS = 0.004
_ACTIVE_SECONDS = 0.2
_REST_PER_SECOND = 2


class Activity:
    """The last two agents to be served. The event loop writes it, and any thread reads it."""

    def __init__(self) -> None:
        self._last = self._before = ("", -math.inf)

    def note(self, agent: str) -> None:
        if agent != self._last[0]:
            self._before = self._last
        self._last = agent, time.monotonic()

    def others_are_active(self, agent: str, ago: float = 0) -> bool:
        """Whether another agent has been served lately, counting back from `ago` seconds ago."""
        _, at = self._before if agent == self._last[0] else self._last
        return time.monotonic() - ago - at < _ACTIVE_SECONDS

    def rest_after(self, agent: str, step_seconds: float) -> float:
        """How many seconds the agent should now wait."""
        # Count from before the step, since no other agent could be served during it.
        if step_seconds >= LONG_STEP_SECONDS and self.others_are_active(agent, ago=step_seconds):
            return _REST_PER_SECOND * step_seconds
        return 0


activity = Activity()
