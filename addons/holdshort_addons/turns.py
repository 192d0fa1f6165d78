"""Bounds the reading done in one turn of the event loop.

A kill takes a dozen turns from its first byte to its acknowledgement. If each turn served every
busy connection, an agent could delay the kill just by opening more of them.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from weakref import WeakKeyDictionary

_READS_PER_TURN = 4
_SHORT_QUEUE = 32


class Turns:
    def __init__(self) -> None:
        self._taken = 0
        self._queue: deque[Callable[[], None]] = deque()

    @property
    def is_long(self) -> bool:
        return len(self._queue) > _SHORT_QUEUE

    def take(self) -> bool:
        """Whether there is room to read now."""
        if self._queue or self._taken >= _READS_PER_TURN:
            return False
        if not self._taken:
            asyncio.get_running_loop().call_soon(self._next_turn)
        self._taken += 1
        return True

    def wait(self, read: Callable[[], None]) -> None:
        """After `take` has refused: `read` is called when those before it have been."""
        self._queue.append(read)

    def _next_turn(self) -> None:
        self._taken = min(len(self._queue), _READS_PER_TURN)
        if self._taken:
            asyncio.get_running_loop().call_soon(self._next_turn)
        for _ in range(self._taken):
            self._queue.popleft()()


_of_loop: WeakKeyDictionary[asyncio.AbstractEventLoop, Turns] = WeakKeyDictionary()


def turns_of(loop: asyncio.AbstractEventLoop) -> Turns:
    return _of_loop.get(loop) or _of_loop.setdefault(loop, Turns())


async def turn() -> None:
    """Wait in the same queue as reading does."""
    turns = turns_of(asyncio.get_running_loop())
    if not turns.take():
        due = asyncio.Event()
        turns.wait(due.set)
        await due.wait()
