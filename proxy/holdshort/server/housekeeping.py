"""The timed jobs of a proxy that has its store to itself. `stewardship` has a fleet's."""

import asyncio
from contextlib import suppress
from functools import partial
from itertools import count

from holdshort.core.gate.verdict_log import VerdictLog
from holdshort.core.holds import partial_approvals, retention, upkeep
from holdshort.core.node import Node
from holdshort.features.oversight import cap_escalation
from holdshort.policy.policy import Policy
from holdshort.store.interface import Store, StoreError, Work

TICK_SECONDS = 1
TICKS_PER_COUNT_EVENT = 600
_LONGEST_PURGE_GAP = 60


async def keep_house(node: Node, journal: VerdictLog) -> None:
    for tick in count():
        journal.tick()
        await tidy(node)
        await journal.calls.save(audit=tick % TICKS_PER_COUNT_EVENT == 0)
        if is_purge_due(tick, node.policy()):
            with suppress(StoreError):
                await purge(node.store, node.policy())
        await asyncio.sleep(TICK_SECONDS)


async def tidy(node: Node) -> None:
    with suppress(StoreError):
        await node.backlog.flush()
        await pass_time(node.store)
        await relieve(node.store, node.policy())


async def pass_time(store: Store) -> None:
    await _drain(store, upkeep.expire)
    await _drain(store, partial_approvals.escalate_due)


async def relieve(store: Store, policy: Policy) -> None:
    """Escalate the holds whose approvers are at their daily cap."""
    if cap := policy.oversight.daily_cap:
        signin = policy.written.signin
        await _drain(store, partial(cap_escalation.escalate_stranded, cap=cap, signin=signin))


def is_purge_due(tick: int, policy: Policy) -> bool:
    return tick % max(round(min(policy.limits.retention / 10, _LONGEST_PURGE_GAP)), 1) == 0


async def purge(store: Store, policy: Policy) -> None:
    await _drain(store, partial(retention.purge, limits=policy.limits))


async def _drain(store: Store, work: Work[bool]) -> None:
    while await store.write(work):
        pass
