"""One PostgreSQL connection that reconnects when it is lost, and times out on a silent server."""

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, override

import psycopg
from psycopg.abc import PQGen
from psycopg.pq import TransactionStatus
from psycopg.types.numeric import Int8BinaryDumper

from holdshort.store.postgresql.address import StoreAddress, cause
from holdshort.store.queued import failure

SILENCE_SECONDS = 4.0

_SETTINGS = {
    "jit": "off",
    "standard_conforming_strings": "on",
    # So that the server too gives up on a link that has gone.
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "2",
    "tcp_user_timeout": "20000",
}
# A name that this version of the server lacks is skipped.
_CONFIGURE = """SELECT set_config(name, wanted, FALSE)
    FROM unnest($1::text[], $2::text[]) AS given (name, wanted)
    WHERE current_setting(name, TRUE) IS NOT NULL
    UNION ALL SELECT set_config('synchronous_commit', 'on', FALSE)
    WHERE current_setting('synchronous_commit') <> 'remote_apply'"""


class Silence(psycopg.OperationalError):
    pass


class BoundedConnection(psycopg.Connection[tuple[Any, ...]]):
    """Gives up on a silent server. TCP alone would wait for ever on one that is frozen."""

    patience = SILENCE_SECONDS

    @override
    def wait[T](self, gen: PQGen[T], *arguments: Any, **options: Any) -> T:
        try:
            return super().wait(self._bounded(gen), *arguments, **options)
        except Silence:
            self.close()
            raise

    def _bounded[T](self, steps: PQGen[T]) -> PQGen[T]:
        # psycopg resumes this several times a second, with nothing ready if nothing came.
        heard_at = time.monotonic()
        try:
            wanted = next(steps)
            while True:
                if ready := (yield wanted):
                    heard_at = time.monotonic()
                elif time.monotonic() - heard_at > self.patience:
                    raise Silence(f"the database did not answer for {self.patience:g} s")
                wanted = steps.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result


def connect(address: StoreAddress, settings: Mapping[str, str]) -> BoundedConnection:
    connection = BoundedConnection.connect(
        **address.parameters, autocommit=True, prepare_threshold=1, cursor_factory=psycopg.RawCursor
    )
    try:
        connection.prepared_max = 256
        # Or a small number would go as a smallint, and a sum of two could overflow.
        connection.adapters.register_dumper(int, Int8BinaryDumper)
        wanted = {**_SETTINGS, **settings}
        connection.execute(_CONFIGURE, [list(wanted), list(wanted.values())])
    except BaseException:
        connection.close()
        raise
    return connection


def script(connection: BoundedConnection, sql: str) -> tuple[Any, ...]:
    """Run several statements in one round trip. Returns the last row that any gave."""
    cursor = connection.execute(sql, prepare=False)
    last: tuple[Any, ...] = ()
    while True:
        if cursor.rownumber is not None:
            last = cursor.fetchone() or last
        if not cursor.nextset():
            return last


class DatabaseLink:
    """For one thread."""

    def __init__(
        self, address: StoreAddress, settings: Mapping[str, str], *, stalled_after: float = math.inf
    ) -> None:
        """A `begin` that takes longer than `stalled_after` seconds counts as an interruption."""
        self._address, self._settings = address, settings
        self._stalled_after, self._stalled_from = stalled_after, math.inf
        self._interrupted_at = -math.inf
        self._connection: BoundedConnection | None = None
        self._gave_up_at, self._reason = -math.inf, ""

    @property
    def interrupted_at(self) -> float:
        """When it last failed, stalled or had to connect again. Any thread may ask."""
        now = time.monotonic()
        return now if now > self._stalled_from else self._interrupted_at

    @contextmanager
    def guarded(self, asked_at: float) -> Iterator[None]:
        """Leaves no transaction open, and turns the driver's errors into a StoreError."""
        # Work that queued behind a timeout fails too, or the timeouts would add up.
        if asked_at < self._gave_up_at:
            raise failure(self._reason)
        try:
            yield
        except psycopg.Error as error:
            if not isinstance(error, psycopg.errors.LockNotAvailable):
                self._interrupted_at = time.monotonic()
            if self._connection is None or isinstance(
                error, Silence | psycopg.errors.LockNotAvailable
            ):
                self._gave_up_at, self._reason = time.monotonic(), cause(error)
            # After a failover, the URL may lead to the server that now writes.
            if isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
                self.close()
            raise failure(cause(error)) from None
        finally:
            self.roll_back()

    def begin(self, sql: str) -> tuple[BoundedConnection, tuple[Any, ...]]:
        """`sql` must change nothing: it is sent again if the connection was lost while idle."""
        self._stalled_from = time.monotonic() + self._stalled_after
        try:
            return self._begin(sql)
        finally:
            self._interrupted_at = self.interrupted_at
            self._stalled_from = math.inf

    def _begin(self, sql: str) -> tuple[BoundedConnection, tuple[Any, ...]]:
        if (kept := self._connection) and not kept.closed:
            kept.patience = SILENCE_SECONDS
            try:
                return kept, script(kept, sql)
            except psycopg.Error as error:
                if isinstance(error, Silence) or not kept.closed:
                    raise
        self.close()
        self._connection = fresh = connect(self._address, self._settings)
        if kept:
            self._interrupted_at = time.monotonic()
        return fresh, script(fresh, sql)

    def roll_back(self) -> None:
        connection = self._connection
        if connection and connection.pgconn.transaction_status != TransactionStatus.IDLE:
            connection.patience = SILENCE_SECONDS
            with suppress(psycopg.Error):
                connection.rollback()
                return
            connection.close()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
