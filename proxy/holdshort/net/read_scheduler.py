"""Shares socket reads fairly among agents, by limiting the reads in each turn of the event loop.

A kill, or a small call, takes dozens of turns. If each turn served every busy connection, an agent
could delay both just by opening more connections. So a turn has only a few reads, and an agent gets
more than one of them only while no other agent is active.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from weakref import WeakKeyDictionary

from holdshort.base.shares import activity, current_agent

_READS_PER_TURN = 4
_SHORT_QUEUE = 32


class ReadScheduler:
    def __init__(self) -> None:
        self._served: list[str] = []
        self._queues: dict[str, deque[Callable[[], None]]] = {}
        """The agent that has waited longest is first."""
        self._waiting = 0
        self._resting: set[str] = set()

    @property
    def is_long(self) -> bool:
        return self._waiting > _SHORT_QUEUE

    def take(self, agent: str) -> bool:
        """Counts a read and returns True, if the agent may read now."""
        activity.note(agent)
        if agent in self._queues or not self._may_read(agent):
            return False
        self._count(agent)
        return True

    def wait(self, agent: str, read: Callable[[], None]) -> None:
        """Queues a read that `take` refused. `read` is called after the agent's earlier ones."""
        self._queues.setdefault(agent, deque()).append(read)
        self._waiting += 1

    def took(self, agent: str, seconds: float) -> None:
        """Reports how long a read took. After a long one, the agent may be paused."""
        if agent not in self._resting and (rest := activity.rest_after(agent, seconds)):
            self._resting.add(agent)
            asyncio.get_running_loop().call_later(rest, self._wake, agent)

    def _wake(self, agent: str) -> None:
        self._resting.remove(agent)
        if not self._served:
            self._next_turn()

    def _may_read(self, agent: str) -> bool:
        if len(self._served) >= _READS_PER_TURN or agent in self._resting:
            return False
        return not (agent in self._served and activity.others_are_active(agent))

    def _count(self, agent: str) -> None:
        if not self._served:
            asyncio.get_running_loop().call_soon(self._next_turn)
        self._served.append(agent)

    def _next_turn(self) -> None:
        self._served = []
        while agent := next(filter(self._may_read, self._queues), None):
            self._count(agent)
            queue = self._queues.pop(agent)
            read = queue.popleft()
            self._waiting -= 1
            if queue:
                self._queues[agent] = queue
            read()


_of_loop: WeakKeyDictionary[asyncio.AbstractEventLoop, ReadScheduler] = WeakKeyDictionary()


def scheduler_of(loop: asyncio.AbstractEventLoop) -> ReadScheduler:
    return _of_loop.get(loop) or _of_loop.setdefault(loop, ReadScheduler())


async def turn() -> None:
    """Waits for the current agent's turn, as a socket read would."""
    turns, agent = scheduler_of(asyncio.get_running_loop()), current_agent.get()
    if not turns.take(agent):
        due = asyncio.Event()
        turns.wait(agent, due.set)
        await due.wait()
