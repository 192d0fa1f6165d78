"""Sets what was approved beside what the shop received."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class ShopCall:
    method: str
    url: str
    body: str = ""


@dataclass(frozen=True)
class Entry:
    call: ShopCall
    approved: int
    received: int

    @property
    def balances(self) -> bool:
        return self.approved == self.received


def reconcile(
    *, held: Iterable[ShopCall], approved: list[ShopCall], received: list[ShopCall]
) -> list[Entry]:
    """One entry for each distinct write. Writes that differ by a byte are distinct."""
    approvals, arrivals = Counter(approved), Counter(received)
    calls = dict.fromkeys([*held, *approved, *received])
    return [Entry(call, approvals[call], arrivals[call]) for call in calls]
