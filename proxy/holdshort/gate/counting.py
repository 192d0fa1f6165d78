"""Counting the calls that leave with no hold, in memory, so that none waits for the store."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from holdshort.holds import call_counts
from holdshort.store.interface import Store, StoreError, Transaction

_HOUR = 3600


class CallCounter:
    def __init__(self, store: Store, node: str, clock: Callable[[], float] = time.time) -> None:
        self._store, self._node, self._clock = store, node, clock
        # Past hours are kept, a few bytes each, as a clock that is set back returns to them.
        self._totals: defaultdict[tuple[int, str], list[int]] = defaultdict(lambda: [0, 0])
        self._unsaved: set[tuple[int, str]] = set()

    def count(self, rule: str, *, is_shadowed: bool) -> None:
        key = int(self._clock()) // _HOUR * _HOUR, rule
        self._totals[key][is_shadowed] += 1
        self._unsaved.add(key)

    async def save(self, *, audit: bool = False) -> None:
        """With the store down, the counts wait for the next time."""
        totals = {key: self._total(key) for key in self._unsaved}

        def work(tx: Transaction) -> None:
            call_counts.save(tx, self._node, totals)
            if audit:
                call_counts.audit(tx)

        if totals or audit:
            with suppress(StoreError):
                await self._store.write(work)
                self._unsaved -= {key for key in totals if totals[key] == self._total(key)}

    def _total(self, key: tuple[int, str]) -> tuple[int, int]:
        passed, shadowed = self._totals[key]
        return passed, shadowed
