"""Transactions on PostgreSQL, over three connections: to write, to read and to listen."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import Any, Self

import psycopg
from psycopg.pq import TransactionStatus

from holdshort.base import logs
from holdshort.store import dialects, schema
from holdshort.store.interface import HoldInterest, Postponed, Work, WorkRefused
from holdshort.store.postgresql import lock, role
from holdshort.store.postgresql.address import StoreAddress, cause
from holdshort.store.postgresql.link import BoundedConnection, DatabaseLink, script
from holdshort.store.postgresql.listener import Listener
from holdshort.store.postgresql.migrating import migrate
from holdshort.store.postgresql.transaction import PostgresTransaction
from holdshort.store.queued import QueuedStore, QueuedWork, failure

_NUDGES = "holdshort_nudges"
_STATE = """SELECT date_part('epoch', clock_timestamp()), version,
    date_part('epoch', clock_timestamp() - pg_postmaster_start_time()) FROM schema_version"""
# Each statement then sees all that was committed before the lock was granted.
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
_BEGIN_WRITE = f"{_BEGIN}; {lock.TAKE}; {_STATE}; SAVEPOINT job"
_BEGIN_READ = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_STATE}"
_BEGIN_ASIDE = f"{_BEGIN}; SET LOCAL idle_in_transaction_session_timeout = {lock.IDLE_MS}; {_STATE}"
# These errors are caused by one job's statement, and say nothing of the database's health.
_OF_ONE_JOB = (
    psycopg.DataError,
    psycopg.IntegrityError,
    psycopg.ProgrammingError,
    psycopg.errors.InFailedSqlTransaction,
    psycopg.errors.ProgramLimitExceeded,
)

# A read waits for no lock, so one that is this slow to begin has met a frozen server or link.
_STALLED_SECONDS = 1.5
# Long enough for the nodes that did not come back from an outage to be given up, if overdue.
_POSTPONED_SECONDS = 10
_POSTPONED_PAUSE = 0.25

type Clock = Callable[[], float]


class PostgresStore(QueuedStore):
    is_shared = True

    def __init__(self, address: StoreAddress, clock: Clock | None, read_seconds: float) -> None:
        super().__init__()
        self._address, self._clock, self._read_seconds = address, clock, read_seconds
        self.name = str(address)
        reading = {
            "statement_timeout": f"{read_seconds}s",
            "idle_in_transaction_session_timeout": f"{max(read_seconds, 30)}s",
        }
        self._writer = DatabaseLink(address, lock.SETTINGS)
        self._reader = DatabaseLink(address, reading, stalled_after=_STALLED_SECONDS)
        self._server_started_at = 0.0
        self._listener = Listener(address)

    @classmethod
    def open(
        cls, url: str, *, create: bool = True, clock: Clock | None = None, read_seconds: float = 5
    ) -> Self:
        """Open the store, migrating it as needed. This blocks. `clock` replaces the database's."""
        address = StoreAddress.parse(url)
        migrate(address, create=create)
        return cls(address, clock, read_seconds)

    async def write[T](self, work: Work[T], *, urgent: bool = False) -> T:
        deadline = time.monotonic() + _POSTPONED_SECONDS
        while True:
            try:
                return await super().write(work, urgent=urgent)
            except Postponed as error:
                if time.monotonic() > deadline:
                    logs.warning("store.write_refused", reason=str(error))
                    raise
            await asyncio.sleep(_POSTPONED_PAUSE)

    async def write_aside[T](self, work: Work[T], *, nudge: bool = False) -> T:
        # Not on the writer's connection, which may be waiting for the lock.
        writing = self._read_thread.submit(self._write_aside, work, nudge, time.monotonic())
        result = await asyncio.wrap_future(writing)
        if nudge:
            self._nudge()
        return result

    async def changed(self, within: float, heeds: HoldInterest | None = None) -> None:
        def hear(hold_id: str) -> None:
            if not hold_id or heeds is None or heeds(hold_id):
                self._changed.set()

        self._listen(schema.AUDIT_CHANNEL, hear)
        await super().changed(within)

    def nudges(self) -> AbstractContextManager[asyncio.Event]:
        self._listen(_NUDGES, lambda _: self._nudge())
        return super().nudges()

    def _listen(self, channel: str, callback: Callable[[str], None]) -> None:
        self._listener.listen(channel, partial(_call_on, asyncio.get_running_loop(), callback))

    def _commit(self, batch: list[QueuedWork]) -> bool:
        with self._writer.guarded(batch[-1].asked_at):
            connection, clock = self._begin_write()
            has_changed = False
            for job in self._in_turn(batch):
                if job is not batch[0]:
                    script(connection, "RELEASE job; SAVEPOINT job")
                tx = PostgresTransaction(connection, clock(), self.hooks, self._connected_for())
                has_changed |= _attempt(job, tx)
            # With an id, even work that changes nothing commits as a write, and proves a recovery.
            _finish(connection, "SELECT pg_current_xact_id();" if self.is_failing else "")
            return has_changed

    def _connected_for(self) -> float:
        interruptions = (link.interrupted_at for link in (self._writer, self._reader))
        since = max(self._server_started_at, *interruptions)
        return time.monotonic() - since

    def _begin_write(self) -> tuple[BoundedConnection, Clock]:
        try:
            return self._begin(self._writer, _BEGIN_WRITE)
        except psycopg.errors.LockNotAvailable:
            with suppress(psycopg.errors.InsufficientPrivilege):
                if lock.evict_stalled(self._writer):
                    return self._begin(self._writer, _BEGIN_WRITE)
            raise

    def _read[T](self, work: Work[T], asked_at: float) -> T:
        with self._reader.guarded(asked_at):
            connection, clock = self._begin(self._reader, _BEGIN_READ)
            connection.patience = self._read_seconds + 1
            result = _run(work, PostgresTransaction(connection, clock(), self.hooks))
            # Not a rollback, at which psycopg forgets its prepared statements.
            script(connection, "COMMIT")
            return result

    def _write_aside[T](self, work: Work[T], nudge: bool, asked_at: float) -> T:
        with self._reader.guarded(asked_at):
            connection, clock = self._begin(self._reader, _BEGIN_ASIDE)
            result = _run(work, PostgresTransaction(connection, clock(), self.hooks))
            _finish(connection, f"NOTIFY {_NUDGES};" if nudge else "")
            return result

    def _begin(self, link: DatabaseLink, sql: str) -> tuple[BoundedConnection, Clock]:
        connection, state = link.begin(sql)
        if len(state) != 3:
            raise failure("it has no schema version, as while a dump is being loaded")
        now, version, uptime = state
        if uptime >= 0:  # or its clock has been put back, and writes would wait for it to catch up
            self._server_started_at = time.monotonic() - uptime
        dialects.refuse_newer(self._address, version, len(schema.MIGRATIONS))
        offset = now - time.monotonic()
        return connection, self._clock or (lambda: offset + time.monotonic())

    def _close_reader(self) -> None:
        self._reader.close()
        self._listener.close()

    def _close_writer(self) -> None:
        self._writer.close()


def _run[T](work: Work[T], tx: PostgresTransaction) -> T:
    result = work(tx)
    # COMMIT would roll such a transaction back, and report no error.
    if tx.connection.pgconn.transaction_status == TransactionStatus.INERROR:
        raise psycopg.errors.InFailedSqlTransaction("work went on after a statement had failed")
    return result


def _attempt(job: QueuedWork, tx: PostgresTransaction) -> bool:
    """Returns whether it changed anything."""
    try:
        job.result = _run(job.work, tx)
    except _OF_ONE_JOB as error:
        why = cause(error)
        is_refused = why.startswith(role.REFUSAL)
        job.error = WorkRefused(f"The store refused: {why}.") if is_refused else failure(why)
    except psycopg.Error:
        raise
    except Exception as error:
        job.error = error
    else:
        return tx.has_changed
    if tx.has_changed or tx.connection.pgconn.transaction_status != TransactionStatus.INTRANS:
        script(tx.connection, "ROLLBACK TO job")
    return False


def _finish(connection: BoundedConnection, last: str) -> None:
    try:
        script(connection, f"{last} COMMIT")
    except psycopg.Error as error:
        if connection.closed:
            raise failure(f"{cause(error)}, so a commit may or may not have landed") from None
        raise


def _call_on(loop: asyncio.AbstractEventLoop, callback: Callable[[str], Any], told: str) -> None:
    with suppress(RuntimeError):  # the loop has closed
        loop.call_soon_threadsafe(callback, told)
