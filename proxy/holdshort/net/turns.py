"""Bounds the reading done in one turn of the event loop, and shares it out among agents.

A kill, or a small call, takes dozens of turns. If each turn served every busy connection, an agent
could delay both just by opening more of them. So a turn serves a few agents, each of them once.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from weakref import WeakKeyDictionary

from holdshort.base.pacing import activity
from holdshort.base.shares import current_agent

_AGENTS_PER_TURN = 4
_SHORT_QUEUE = 32


class Turns:
    def __init__(self) -> None:
        self._served: set[str] = set()
        self._queues: dict[str, deque[Callable[[], None]]] = {}
        """The agent that has waited longest is first."""
        self._waiting = 0
        self._resting: set[str] = set()

    @property
    def is_long(self) -> bool:
        return self._waiting > _SHORT_QUEUE

    def take(self, agent: str) -> bool:
        """Whether there is room to read now."""
        activity.note(agent)
        is_barred = agent in self._served or agent in self._queues or agent in self._resting
        if is_barred or len(self._served) >= _AGENTS_PER_TURN:
            return False
        if not self._served:
            asyncio.get_running_loop().call_soon(self._next_turn)
        self._served.add(agent)
        return True

    def wait(self, agent: str, read: Callable[[], None]) -> None:
        """After `take` has refused: `read` is called when the agent's earlier ones have been."""
        self._queues.setdefault(agent, deque()).append(read)
        self._waiting += 1

    def took(self, agent: str, seconds: float) -> None:
        """After a read. If it was a long one, the agent may miss some turns."""
        if agent not in self._resting and (rest := activity.rest_after(agent, seconds)):
            self._resting.add(agent)
            asyncio.get_running_loop().call_later(rest, self._wake, agent)

    def _wake(self, agent: str) -> None:
        self._resting.remove(agent)
        if not self._served:
            self._next_turn()

    def _next_turn(self) -> None:
        agents = [each for each in self._queues if each not in self._resting][:_AGENTS_PER_TURN]
        self._served = set(agents)
        if agents:
            asyncio.get_running_loop().call_soon(self._next_turn)
        for agent in agents:
            queue = self._queues.pop(agent)
            read = queue.popleft()
            self._waiting -= 1
            if queue:
                self._queues[agent] = queue
            read()


_of_loop: WeakKeyDictionary[asyncio.AbstractEventLoop, Turns] = WeakKeyDictionary()


def turns_of(loop: asyncio.AbstractEventLoop) -> Turns:
    return _of_loop.get(loop) or _of_loop.setdefault(loop, Turns())


async def turn() -> None:
    """Wait in the same queue as the current agent's reading does."""
    turns, agent = turns_of(asyncio.get_running_loop()), current_agent.get()
    if not turns.take(agent):
        due = asyncio.Event()
        turns.wait(agent, due.set)
        await due.wait()
