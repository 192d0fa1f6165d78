"""What a store offers to the rest of the program, whichever database is behind it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol

from holdshort.base.errors import HoldshortError

if TYPE_CHECKING:
    import asyncio

type Row = Mapping[str, Any]
type Work[T] = Callable[[Transaction], T]
type HoldInterest = Callable[[str], bool]


class StoreError(HoldshortError):
    """The store did not confirm the work, which may or may not have been committed."""


class WorkRefused(StoreError):
    """The store's rules forbid the work, so it changed nothing and never will."""


class Postponed(StoreError):
    """Raised by work that cannot be done yet. A shared store tries it again for a while."""


class NoStore(StoreError):
    """There is no store at the place given."""


class Transaction(Protocol):
    """SQL here is the subset that SQLite and PostgreSQL share, with `:name` parameters."""

    @property
    def now(self) -> float:
        """The store's clock, fixed for the transaction."""

    @property
    def connected_for(self) -> float | None:
        """Seconds since the last outage that this node knows of. Only in a shared store's write."""

    @property
    def hooks(self) -> Sequence[Any]:
        """What the store was opened with, for the layers above to call."""

    def execute(self, sql: str, /, **values: object) -> int:
        """Returns the number of rows changed."""

    def rows(self, sql: str, /, **values: object) -> list[Row]: ...

    def row(self, sql: str, /, **values: object) -> Row | None: ...

    def insert(self, table: str, /, **values: object) -> None: ...


class Store(Protocol):
    @property
    def name(self) -> str:
        """Where it is, with no password."""

    @property
    def is_shared(self) -> bool:
        """Whether other nodes may be running on it."""

    async def read[T](self, work: Work[T]) -> T:
        """Run `work` on one snapshot."""

    async def write[T](self, work: Work[T], *, urgent: bool = False) -> T:
        """Run `work`, and return once it is on disk. If it raises, it changed nothing.

        Urgent work goes ahead of the queue, and is never refused for the queue's length.
        """

    async def write_aside[T](self, work: Work[T], *, nudge: bool = False) -> T:
        """Writes a node's own rows without the fleet's lock. It must not add to the audit log."""

    def nudges(self) -> AbstractContextManager["asyncio.Event"]:
        """An event that any node's `write_aside(nudge=True)` sets. One may be lost, so poll too."""

    async def changed(self, within: float, heeds: HoldInterest | None = None) -> None:
        """Return after a write since the last call, or after `within` seconds. For one caller.

        On a shared store, another node's write counts if it added to the audit log. One that
        concerns only the clients of a hold counts if the caller `heeds` that hold's id.
        """

    @property
    def is_failing(self) -> bool:
        """Whether the latest write could not be made durable."""

    async def close(self) -> None: ...
