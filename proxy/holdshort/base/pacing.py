"""Makes an agent rest after a long step, if another is being served.

Python runs one thread at a time, and a small call needs that thread hundreds of times. If a long
step could slip in at each of them, the call would take seconds. So it meets one, and then a gap.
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

    def has_company(self, agent: str, ago: float = 0) -> bool:
        """Whether another agent was being served, so many seconds ago or since."""
        _, at = self._before if agent == self._last[0] else self._last
        return time.monotonic() - ago - at < _ACTIVE_SECONDS

    def rest_after(self, agent: str, step_seconds: float) -> float:
        """How many seconds the agent should now wait."""
        # From before the step, since nobody could be served during it.
        if step_seconds >= LONG_STEP_SECONDS and self.has_company(agent, ago=step_seconds):
            return _REST_PER_SECOND * step_seconds
        return 0


activity = Activity()
