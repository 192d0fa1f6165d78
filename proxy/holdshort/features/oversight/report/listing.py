"""Lists that know what they left out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from holdshort.store.interface import Row, Transaction

MOST_ROWS = 50


@dataclass(frozen=True, slots=True)
class Listing[T]:
    rows: tuple[T, ...]
    total: int

    @property
    def left_out(self) -> int:
        return self.total - len(self.rows)


def first[T](rows: Sequence[T], most: int) -> Listing[T]:
    return Listing(tuple(rows[:most]), len(rows))


def select[T](
    tx: Transaction, build: Callable[[Row], T], query: str, order: str, /, **values: object
) -> Listing[T]:
    (counted,) = tx.rows(f"SELECT count(*) AS total FROM ({query}) AS listed", **values)
    rows = tx.rows(f"{query} ORDER BY {order} LIMIT {MOST_ROWS}", **values)
    return Listing(tuple(map(build, rows)), counted["total"])
