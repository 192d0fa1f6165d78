"""The store as one SQLite file, with a thread that writes and a thread that reads."""

import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import Any, Self

from holdshort.store import dialects
from holdshort.store.interface import Row, StoreError, Transaction, Work
from holdshort.store.queued import QueuedStore, QueuedWork, Statements, failure
from holdshort.store.schema import MIGRATIONS

FILE_NAME = "holdshort.db"

_LOCK_SECONDS = 2
_WAL_BYTES = 16 << 20
_INDEX_BYTES = 32 << 10
_STATEMENTS_KEPT = 256
_PRAGMAS = (
    "synchronous = FULL",  # a decision must outlive a power cut and not only a crash
    "secure_delete = ON",
    "foreign_keys = ON",
    "recursive_triggers = ON",  # or a REPLACE would delete a row unseen
    f"journal_size_limit = {_WAL_BYTES}",
)


@dataclass(frozen=True, slots=True)
class _Transaction(Statements):
    db: Connection
    now: float
    hooks: Sequence[Any] = ()
    connected_for: None = None

    def execute(self, sql: str, /, **values: object) -> int:
        return self.db.execute(sql, values).rowcount

    def rows(self, sql: str, /, **values: object) -> list[Row]:
        cursor = self.db.execute(sql, values)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]


class SqliteStore(QueuedStore):
    is_shared = False

    def __init__(
        self, file: Path, writer: Connection, reader: Connection, clock: Callable[[], float]
    ) -> None:
        super().__init__()
        self.name = str(file)
        self._writer, self._reader, self._clock = writer, reader, clock

    @classmethod
    def open(cls, folder: Path, *, clock: Callable[[], float] = time.time) -> Self:
        """Open the store in a data folder, creating or migrating it as needed. This blocks."""
        file = folder / FILE_NAME
        try:
            # SQLite gives its -wal and -shm files the mode of this one.
            with suppress(FileExistsError):
                file.touch(mode=0o600, exist_ok=False)
            writer = _connect(file)
            migrate(writer, file)
            reader = _connect(file)
            reader.execute("PRAGMA query_only = ON")
        except (OSError, sqlite3.Error) as error:
            raise StoreError(f"Cannot open the store {file}: {_cause(error, folder)}.") from error
        return cls(file, writer, reader, clock)

    async def write_aside[T](self, work: Work[T], *, nudge: bool = False) -> T:
        result = await self.write(work, urgent=True)
        if nudge:
            self._nudge()
        return result

    def _close_reader(self) -> None:
        self._reader.close()

    def _close_writer(self) -> None:
        self._writer.close()

    def _commit(self, batch: list[QueuedWork]) -> bool:
        db = self._writer
        before = db.total_changes
        try:
            db.execute("BEGIN IMMEDIATE")
            if self.is_failing:
                # Rewrites one page, so that even work which changes nothing proves a recovery.
                version = db.execute("PRAGMA user_version").fetchone()[0]
                db.execute(f"PRAGMA user_version = {version}")
            for job in self._in_turn(batch):
                db.execute("SAVEPOINT job")
                try:
                    job.result = job.work(_Transaction(db, self._clock(), self.hooks))
                except sqlite3.Error:
                    raise
                except Exception as error:
                    job.error = error
                    db.execute("ROLLBACK TO job")
                db.execute("RELEASE job")
            db.execute("COMMIT")
        except sqlite3.Error:
            db.rollback()
            # A full disk may be full of our own log, which a checkpoint gives back.
            with suppress(sqlite3.Error):
                db.execute("PRAGMA wal_checkpoint(PASSIVE)")
            raise
        return db.total_changes != before

    def _read[T](self, work: Work[T], asked_at: float) -> T:
        try:
            with self._reader:
                self._reader.execute("BEGIN")
                return work(_Transaction(self._reader, self._clock(), self.hooks))
        except sqlite3.Error as error:
            raise failure(error) from error


@contextmanager
def exclusively(folder: Path) -> Iterator[tuple[Transaction, Connection]]:
    """One write transaction on this thread, with its connection, from which rows can stream."""
    file = folder / FILE_NAME
    try:
        with closing(_connect(file)) as db:
            db.execute("BEGIN IMMEDIATE")
            yield _Transaction(db, time.time()), db
            db.execute("COMMIT")
    except sqlite3.Error as error:
        raise StoreError(f"Cannot use the store {file}: {_cause(error, folder)}.") from error


def _cause(error: Exception, folder: Path) -> object:
    # With no room for its index, SQLite says only "disk I/O error".
    with suppress(OSError):
        if shutil.disk_usage(folder).free < _INDEX_BYTES:
            return f"{error}, and its disk is full"
    return error


def _connect(file: Path) -> Connection:
    db = sqlite3.connect(
        file,
        timeout=_LOCK_SECONDS,
        isolation_level=None,
        check_same_thread=False,
        cached_statements=_STATEMENTS_KEPT,
    )
    for pragma in _PRAGMAS:
        db.execute(f"PRAGMA {pragma}")
    return db


def migrate(db: Connection, file: Path) -> None:
    def version() -> int:
        found: int = db.execute("PRAGMA user_version").fetchone()[0]
        dialects.refuse_newer(file, found, len(MIGRATIONS))
        return found

    if version() == len(MIGRATIONS):
        return
    _enable_wal(db)
    db.execute("BEGIN IMMEDIATE")
    # Read again under the lock: another process may have migrated meanwhile.
    for steps in MIGRATIONS[version() :]:
        for statement in dialects.for_sqlite(steps):
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    db.execute("COMMIT")


def _enable_wal(db: Connection) -> None:
    # SQLite does not wait for this lock, and two first starts can meet here.
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return
