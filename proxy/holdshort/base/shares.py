"""Tracks which agent's work is running, and limits each agent's share of resources."""

import asyncio
import math
import time
from collections import Counter
from contextvars import ContextVar

current_agent = ContextVar("current_agent", default="(not yet identified)")
"""The agent charged for the threads and sockets that this task uses. A listener sets it."""

LONG_STEP_SECONDS = 0.004
_ACTIVE_SECONDS = 0.2
_REST_PER_SECOND = 2


class Shares:
    """A shared amount. An agent may never hold more of it than is left free.

    So one agent can take half, the next half of the rest, and a newcomer always finds some.
    """

    def __init__(self, total: int) -> None:
        self._free = total
        self._used: Counter[str] = Counter()

    def room(self, agent: str, free: int | None = None) -> int:
        """How much more the agent may take. Pass `free` if less may be left than was counted."""
        free = self._free if free is None else min(free, self._free)
        return max((free - self._used[agent]) // 2, 0)

    def take(self, agent: str, amount: int) -> bool:
        """Takes all of `amount` or nothing, and returns whether it was taken."""
        if amount > self.room(agent):
            return False
        self._free -= amount
        self._used[agent] += amount
        return True

    def give_back(self, agent: str, amount: int) -> None:
        self._free += amount
        self._used[agent] -= amount
        if not self._used[agent]:
            del self._used[agent]


class AgentSemaphore:
    """A semaphore for each agent, so that it waits only behind itself."""

    def __init__(self, at_once: int) -> None:
        self._at_once = at_once
        self._semaphores: dict[str, asyncio.Semaphore] = {}
        self._users: Counter[str] = Counter()

    async def acquire(self, agent: str) -> None:
        semaphore = self._semaphores.setdefault(agent, asyncio.Semaphore(self._at_once))
        self._users[agent] += 1
        try:
            await semaphore.acquire()
        except BaseException:
            self._leave(agent)
            raise

    def release(self, agent: str) -> None:
        self._semaphores[agent].release()
        self._leave(agent)

    def _leave(self, agent: str) -> None:
        self._users[agent] -= 1
        if not self._users[agent]:
            del self._users[agent], self._semaphores[agent]


class Activity:
    """The last two agents to be served, so that one can pause after a long step of work.

    Python runs one thread at a time, and a small call needs the interpreter hundreds of times. If
    another agent's long step could run at each of those, the call would take seconds.
    The event loop writes this, and any thread reads it.
    """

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
