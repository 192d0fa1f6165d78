"""Writes about things that have happened anyway, kept until the store takes them."""

import asyncio
from collections import deque
from collections.abc import Coroutine

from holdshort.base import logs
from holdshort.store.interface import Refused, Store, StoreError, Work


class Backlog:
    """Work given here must be safe to run twice: a failed commit may have landed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._owed: deque[Work[object]] = deque()
        self._flushing = asyncio.Lock()
        self._posted: set[asyncio.Task[object]] = set()

    def __len__(self) -> int:
        return len(self._owed)

    async def write(self, work: Work[object]) -> None:
        """Write now if the store allows, and otherwise later, in order."""
        if self._owed:
            self._owed.append(work)
        else:
            await self._attempt(work, urgent=False)

    def post(self, work: Work[object]) -> None:
        """As `write`, for code that cannot wait."""
        self._start(self.write(work))

    async def rush[T](self, work: Work[T], *, within: float) -> T | None:
        """Write ahead of all else. None if that fails or takes too long: it then lands later."""
        task = self._start(self._attempt(work, urgent=True))
        await asyncio.wait([task], timeout=within)
        return task.result() if task.done() else None

    async def flush(self) -> None:
        """Raises StoreError if anything is still owed."""
        if self._posted:
            await asyncio.wait(self._posted)
        async with self._flushing:
            while self._owed:
                try:
                    await self._store.write(self._owed[0], urgent=True)
                except Refused as error:
                    logs.warning("store.refused", reason=str(error))
                except StoreError:
                    raise
                except Exception as error:
                    logs.fault("backlog_dropped", error)
                self._owed.popleft()

    async def _attempt[T](self, work: Work[T], *, urgent: bool) -> T | None:
        try:
            return await self._store.write(work, urgent=urgent)
        except StoreError:
            self._owed.append(work)
            return None

    def _start[T](self, writing: Coroutine[None, None, T]) -> asyncio.Task[T]:
        # Eager, so that it takes its place in the store's queue now, and not a turn later.
        task = asyncio.Task(writing, loop=asyncio.get_running_loop(), eager_start=True)
        self._posted.add(task)
        task.add_done_callback(self._posted.discard)
        return task
