"""The store as one SQLite file, with a thread that writes and a thread that reads."""

import asyncio
import shutil
import sqlite3
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from sqlite_utils import Database

from holdshort.store.interface import Row, StoreError, Work
from holdshort.store.schema import MIGRATIONS

FILE_NAME = "holdshort.db"

_LOCK_SECONDS = 2
_LONGEST_QUEUE = 10_000
# Writes that wait together share one fsync. The bound keeps an urgent one from waiting long.
_LARGEST_BATCH = 32
_WAL_BYTES = 16 << 20
_INDEX_BYTES = 32 << 10


@dataclass(frozen=True, slots=True)
class _Transaction:
    db: Database
    now: float

    def execute(self, sql: str, /, **values: object) -> int:
        return self.db.execute(sql, values).rowcount

    def rows(self, sql: str, /, **values: object) -> list[Row]:
        cursor = self.db.execute(sql, values)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def row(self, sql: str, /, **values: object) -> Row | None:
        return next(iter(self.rows(sql, **values)), None)

    def insert(self, table: str, /, **values: object) -> None:
        marks = ", ".join(f":{name}" for name in values)
        self.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", **values)


@dataclass(slots=True)
class _Job:
    work: Work[Any]
    done: asyncio.Future[Any]
    result: Any = None
    error: Exception | None = None


class SqliteStore:
    def __init__(self, writer: Database, reader: Database, clock: Callable[[], float]) -> None:
        self._writer, self._reader, self._clock = writer, reader, clock
        self._write_thread = ThreadPoolExecutor(1, "store-write")
        self._read_thread = ThreadPoolExecutor(1, "store-read")
        self._urgent: deque[_Job] = deque()
        self._routine: deque[_Job] = deque()
        self._draining: asyncio.Task[None] | None = None
        self._changed = asyncio.Event()
        self.is_failing = False

    @classmethod
    def open(cls, folder: Path, *, clock: Callable[[], float] = time.time) -> Self:
        """Open the store in a data folder, creating or migrating it as needed. This blocks."""
        file = folder / FILE_NAME
        try:
            # SQLite gives its -wal and -shm files the mode of this one.
            with suppress(FileExistsError):
                file.touch(mode=0o600, exist_ok=False)
            writer = _connect(file)
            _migrate(writer, file)
            reader = _connect(file)
            reader.execute("PRAGMA query_only = ON")
        except (OSError, sqlite3.Error) as error:
            raise StoreError(f"Cannot open the store {file}: {_cause(error, folder)}.") from error
        return cls(writer, reader, clock)

    async def read[T](self, work: Work[T]) -> T:
        return await asyncio.wrap_future(self._read_thread.submit(self._read, work))

    async def write[T](self, work: Work[T], *, urgent: bool = False) -> T:
        if not urgent and len(self._routine) >= _LONGEST_QUEUE:
            raise StoreError("The store has too many writes waiting.")
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        (self._urgent if urgent else self._routine).append(_Job(work, done))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        try:
            return await done
        finally:
            del done  # or its error and this frame would keep each other, and a request's body

    async def changed(self, within: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(within):
                await self._changed.wait()
        self._changed.clear()

    async def close(self) -> None:
        if self._draining:
            await self._draining
        await asyncio.wrap_future(self._read_thread.submit(self._reader.close))
        await asyncio.wrap_future(self._write_thread.submit(self._writer.close))
        self._read_thread.shutdown()
        self._write_thread.shutdown()

    async def _drain(self) -> None:
        while queue := self._urgent or self._routine:
            batch = [queue.popleft() for _ in range(min(len(queue), _LARGEST_BATCH))]
            try:
                changed = await asyncio.wrap_future(self._write_thread.submit(self._commit, batch))
            except Exception as error:
                self.is_failing = True
                for job in batch:
                    job.error = StoreError(f"The store failed: {error}.")
            else:
                self.is_failing = False
                if changed:
                    self._changed.set()
            for job in batch:
                if job.done.cancelled():
                    continue
                if job.error:
                    job.done.set_exception(job.error)
                else:
                    job.done.set_result(job.result)

    def _commit(self, batch: list[_Job]) -> bool:
        db = self._writer
        before = db.conn.total_changes
        try:
            db.execute("BEGIN IMMEDIATE")
            if self.is_failing:
                # Rewrites one page, so that even work which changes nothing proves a recovery.
                version = db.execute("PRAGMA user_version").fetchone()[0]
                db.execute(f"PRAGMA user_version = {version}")
            for job in batch:
                try:
                    with db.atomic():
                        job.result = job.work(_Transaction(db, self._clock()))
                except sqlite3.Error:
                    raise
                except Exception as error:
                    job.error = error
            db.execute("COMMIT")
        except sqlite3.Error:
            db.rollback()
            # A full disk may be full of our own log, which a checkpoint gives back.
            with suppress(sqlite3.Error):
                db.execute("PRAGMA wal_checkpoint(PASSIVE)")
            raise
        return db.conn.total_changes != before

    def _read[T](self, work: Work[T]) -> T:
        try:
            with self._reader.atomic():
                return work(_Transaction(self._reader, self._clock()))
        except sqlite3.Error as error:
            raise StoreError(f"The store failed: {error}.") from error


def _cause(error: Exception, folder: Path) -> object:
    # With no room for its index, SQLite says only "disk I/O error".
    with suppress(OSError):
        if shutil.disk_usage(folder).free < _INDEX_BYTES:
            return f"{error}, and its disk is full"
    return error


def _connect(file: Path) -> Database:
    connection = sqlite3.connect(file, timeout=_LOCK_SECONDS, check_same_thread=False)
    db = Database(connection, execute_plugins=False)
    # FULL, because a decision must outlive a power cut and not only a crash.
    db.execute("PRAGMA synchronous = FULL")
    for pragma in ("secure_delete = ON", "foreign_keys = ON", f"journal_size_limit = {_WAL_BYTES}"):
        db.execute(f"PRAGMA {pragma}")
    return db


def _migrate(db: Database, file: Path) -> None:
    def version() -> int:
        found: int = db.execute("PRAGMA user_version").fetchone()[0]
        if found > len(MIGRATIONS):
            raise StoreError(
                f"The store {file} has schema {found}, and this Holdshort knows only up to "
                f"{len(MIGRATIONS)}. Upgrade Holdshort."
            )
        return found

    if version() == len(MIGRATIONS):
        return
    _enable_wal(db)
    db.execute("BEGIN IMMEDIATE")
    # Read again under the lock: another process may have migrated meanwhile.
    for statements in MIGRATIONS[version() :]:
        for statement in statements:
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    db.execute("COMMIT")


def _enable_wal(db: Database) -> None:
    # SQLite does not wait for this lock, and two first starts can meet here.
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            return db.enable_wal()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
