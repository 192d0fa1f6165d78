"""A fleet's timed jobs. One node does them, and takes the fleet-wide lock only if there is work."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count

from holdshort.gate.journal import Journal
from holdshort.gate.membership import Membership
from holdshort.holds import budgets, call_counts, endorsements, nodes, retention, upkeep
from holdshort.policy.policy import Policy
from holdshort.review import relief
from holdshort.store.backlog import Backlog
from holdshort.store.interface import Store, StoreError, Transaction, Work

_TICK_SECONDS = 1
_TICKS_PER_SAVE = 60
_LONGEST_PURGE_GAP = 60
_TICKS_PER_COUNT_EVENT = 600


async def keep_books(journal: Journal) -> None:
    """What each proxy of a fleet does for itself. With no traffic, it writes nothing."""
    for tick in count(1):
        await asyncio.sleep(_TICK_SECONDS)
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
            await asyncio.sleep(_TICK_SECONDS)

    async def tidy(self, tick: int) -> None:
        store, policy = self._store, self._policy()
        if self._membership.may_judge_others and await store.read(upkeep.is_any_stranded):
            await store.write(upkeep.sweep)
        if await store.read(upkeep.is_time_up):
            await self._drain(upkeep.expire)
            await self._drain(endorsements.escalate_due)
        if tick % _TICKS_PER_COUNT_EVENT == 0:
            await store.write(call_counts.audit)
        # One sidecar's limits are not the fleet's, and its role may not allow the rest.
        if not self._membership.identity.has_admin:
            return
        if (cap := policy.oversight.daily_cap) and await store.read(relief.is_any_waiting):
            signin = policy.written.signin
            await self._drain(partial(relief.escalate_stranded, cap=cap, signin=signin))
        if tick % max(round(min(policy.limits.retention / 10, _LONGEST_PURGE_GAP)), 1) == 0:
            await store.write(_forget_old)
            await self._drain(partial(retention.purge, limits=policy.limits))

    async def _drain(self, work: Work[bool]) -> None:
        while await self._store.write(work):
            pass


def _forget_old(tx: Transaction) -> None:
    budgets.forget_old(tx)
    nodes.forget_old(tx)
