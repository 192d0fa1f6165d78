"""A fleet's timed jobs. One node does them, and takes the fleet-wide lock only if there is work."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from holdshort.gate import housekeeping
from holdshort.gate.housekeeping import TICK_SECONDS, TICKS_PER_COUNT_EVENT
from holdshort.gate.journal import Journal
from holdshort.gate.membership import Membership
from holdshort.holds import budgets, call_counts, nodes, upkeep
from holdshort.policy.policy import Policy
from holdshort.review import relief
from holdshort.store.backlog import Backlog
from holdshort.store.interface import Store, StoreError, Transaction

_TICKS_PER_SAVE = 60


async def keep_books(journal: Journal) -> None:
    """What each proxy of a fleet does for itself. With no traffic, it writes nothing."""
    for tick in count(1):
        await asyncio.sleep(TICK_SECONDS)
        journal.tick()
        if tick % _TICKS_PER_SAVE == 0:
            await journal.calls.save()


class Steward:
    def __init__(
        self, store: Store, backlog: Backlog, membership: Membership, policy: Callable[[], Policy]
    ) -> None:
        self._store, self._backlog = store, backlog
        self._membership, self._policy = membership, policy

    async def run(self) -> None:
        for tick in count():
            with suppress(StoreError):
                await self._backlog.flush()
                if self._store.is_failing:
                    await self._store.write(lambda _: None)  # only a write shows that it is back
                if self._membership.is_steward:
                    await self.tidy(tick)
            await asyncio.sleep(TICK_SECONDS)

    async def tidy(self, tick: int) -> None:
        store, policy = self._store, self._policy()
        if self._membership.may_judge_others and await store.read(upkeep.is_any_stranded):
            await store.write(upkeep.sweep)
        if await store.read(upkeep.is_time_up):
            await housekeeping.pass_time(store)
        if tick % TICKS_PER_COUNT_EVENT == 0:
            await store.write(call_counts.audit)
        # One sidecar's limits are not the fleet's, and its role may not allow the rest.
        if not self._membership.identity.has_admin:
            return
        if policy.oversight.daily_cap and await store.read(relief.is_any_waiting):
            await housekeeping.relieve(store, policy)
        if housekeeping.is_purge_due(tick, policy):
            await store.write(_forget_old)
            await housekeeping.purge(store, policy)


def _forget_old(tx: Transaction) -> None:
    budgets.forget_old(tx)
    nodes.forget_old(tx)
