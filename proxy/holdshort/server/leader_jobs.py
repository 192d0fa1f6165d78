"""A fleet's timed jobs. One node does them, and takes the fleet-wide lock only if there is work."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from holdshort.core.gate.verdict_log import VerdictLog
from holdshort.core.holds import budgets, upkeep
from holdshort.features.fleet import nodes
from holdshort.features.fleet.membership import Membership
from holdshort.features.oversight import call_counts, cap_escalation
from holdshort.policy.policy import Policy
from holdshort.server import housekeeping
from holdshort.server.housekeeping import TICK_SECONDS, TICKS_PER_COUNT_EVENT
from holdshort.store.backlog import Backlog
from holdshort.store.interface import Store, StoreError, Transaction

_TICKS_PER_SAVE = 60


async def keep_books(journal: VerdictLog) -> None:
    """What each proxy of a fleet does for itself. With no traffic, it writes nothing."""
    for tick in count(1):
        await asyncio.sleep(TICK_SECONDS)
        journal.tick()
        if tick % _TICKS_PER_SAVE == 0:
            await journal.calls.save()


class LeaderJobs:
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
            await store.write(call_counts.audit_counts)
        # One sidecar's limits are not the fleet's, and its role may not allow the rest.
        if not self._membership.identity.has_admin:
            return
        if policy.oversight.daily_cap and await store.read(cap_escalation.is_any_waiting):
            await housekeeping.relieve(store, policy)
        if housekeeping.is_purge_due(tick, policy):
            await store.write(_forget_old)
            await housekeeping.purge(store, policy)


def _forget_old(tx: Transaction) -> None:
    budgets.forget_old(tx)
    nodes.forget_old(tx)
