"""What both stores share: a thread that writes in batches, one that reads, and their queues."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from holdshort.store.interface import HoldInterest, Row, StoreError, Work

_LONGEST_QUEUE = 10_000
# Writes that wait together share one fsync. The bound keeps the first from waiting long.
_LARGEST_BATCH = 32


class Statements(ABC):
    """The part of a Transaction that follows from `execute` and `rows`."""

    @abstractmethod
    def execute(self, sql: str, /, **values: object) -> int: ...

    @abstractmethod
    def rows(self, sql: str, /, **values: object) -> list[Row]: ...

    def row(self, sql: str, /, **values: object) -> Row | None:
        return next(iter(self.rows(sql, **values)), None)

    def insert(self, table: str, /, **values: object) -> None:
        marks = ", ".join(f":{name}" for name in values)
        self.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", **values)


@dataclass(slots=True)
class QueuedWork:
    work: Work[Any]
    done: asyncio.Future[Any]
    is_urgent: bool
    asked_at: float = field(default_factory=time.monotonic)
    is_begun: bool = False
    result: Any = None
    error: Exception | None = None


class QueuedStore(ABC):
    def __init__(self) -> None:
        self._write_thread = ThreadPoolExecutor(1, "store-write")
        self._read_thread = ThreadPoolExecutor(1, "store-read")
        self._urgent: deque[QueuedWork] = deque()
        self._routine: deque[QueuedWork] = deque()
        self._draining: asyncio.Task[None] | None = None
        self._changed = asyncio.Event()
        self._nudged: set[asyncio.Event] = set()
        self.is_failing = False
        self.hooks: Sequence[Any] = ()

    @abstractmethod
    def _commit(self, batch: list[QueuedWork]) -> bool:
        """Commits the jobs that `_in_turn` yields. Returns whether any changed the store."""

    @abstractmethod
    def _read[T](self, work: Work[T], asked_at: float) -> T: ...

    @abstractmethod
    def _close_reader(self) -> None: ...

    @abstractmethod
    def _close_writer(self) -> None: ...

    async def read[T](self, work: Work[T]) -> T:
        reading = self._read_thread.submit(self._read, work, time.monotonic())
        return await asyncio.wrap_future(reading)

    async def write[T](self, work: Work[T], *, urgent: bool = False) -> T:
        if not urgent and len(self._routine) >= _LONGEST_QUEUE:
            raise StoreError("The store has too many writes waiting.")
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        (self._urgent if urgent else self._routine).append(QueuedWork(work, done, urgent))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        try:
            return await done
        finally:
            del done  # breaks a reference cycle that would keep a request's body alive

    async def changed(self, within: float, heeds: HoldInterest | None = None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(within):
                await self._changed.wait()
        self._changed.clear()

    def nudges(self) -> AbstractContextManager[asyncio.Event]:
        return self._nudges()

    @contextmanager
    def _nudges(self) -> Iterator[asyncio.Event]:
        self._nudged.add(event := asyncio.Event())
        try:
            yield event
        finally:
            self._nudged.remove(event)

    async def close(self) -> None:
        if self._draining:
            await self._draining
        await asyncio.wrap_future(self._read_thread.submit(self._close_reader))
        await asyncio.wrap_future(self._write_thread.submit(self._close_writer))
        self._read_thread.shutdown()
        self._write_thread.shutdown()

    def _nudge(self) -> None:
        for event in self._nudged:
            event.set()

    def _in_turn(self, batch: list[QueuedWork]) -> Iterator[QueuedWork]:
        """Yields the jobs, and stops early for urgent work, so that a kill waits for no batch."""
        for job in batch:
            job.is_begun = True
            yield job
            if self._urgent and not job.is_urgent:
                return

    async def _drain(self) -> None:
        while queue := self._urgent or self._routine:
            batch = [queue.popleft() for _ in range(min(len(queue), _LARGEST_BATCH))]
            try:
                changed = await asyncio.wrap_future(self._write_thread.submit(self._commit, batch))
            except Exception as error:
                self.is_failing = True
                for job in batch:
                    job.error = failure(error)
            else:
                self.is_failing = False
                if changed:
                    self._changed.set()
                while not batch[-1].is_begun:
                    queue.appendleft(batch.pop())
            for job in batch:
                if job.done.cancelled():
                    continue
                if job.error:
                    job.done.set_exception(job.error)
                else:
                    job.done.set_result(job.result)


def failure(cause: object) -> StoreError:
    told = str(cause) if isinstance(cause, StoreError) else f"The store failed: {cause}."
    return StoreError(told)
