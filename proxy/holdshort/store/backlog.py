"""Writes about things that have happened anyway, kept until the store takes them."""

import asyncio
from collections import deque

from holdshort.base import logs
from holdshort.store.interface import Store, StoreError, Work


class Backlog:
    """Work given here must be safe to run twice: a failed commit may have landed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._owed: deque[Work[object]] = deque()
        self._flushing = asyncio.Lock()
        self._posted: set[asyncio.Task[None]] = set()

    def __len__(self) -> int:
        return len(self._owed)

    async def write(self, work: Work[object]) -> None:
        """Write now if the store allows, and otherwise later, in order."""
        if self._owed:
            self.owe(work)
            return
        try:
            await self._store.write(work)
        except StoreError:
            self.owe(work)

    def post(self, work: Work[object]) -> None:
        """As `write`, for code that cannot wait."""
        task = asyncio.create_task(self.write(work))
        self._posted.add(task)
        task.add_done_callback(self._posted.discard)

    def owe(self, work: Work[object]) -> None:
        self._owed.append(work)

    async def flush(self) -> None:
        """Raises StoreError if anything is still owed."""
        if self._posted:
            await asyncio.wait(self._posted)
        async with self._flushing:
            while self._owed:
                try:
                    await self._store.write(self._owed[0], urgent=True)
                except StoreError:
                    raise
                except Exception as error:
                    logs.fault("backlog_dropped", error)
                self._owed.popleft()
