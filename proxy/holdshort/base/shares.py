"""Tracks which agent's work is running, and limits each agent's share of a resource."""

import asyncio
from collections import Counter
from contextvars import ContextVar

current_agent = ContextVar("current_agent", default="(not yet identified)")
"""The agent charged for the threads and sockets that this task uses. A listener sets it."""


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
