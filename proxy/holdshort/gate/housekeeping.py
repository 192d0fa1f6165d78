"""The work that no request asks for."""

import asyncio
from contextlib import suppress
from functools import partial
from itertools import count

from holdshort.gate.journal import Journal
from holdshort.gate.node import Node
from holdshort.holds import endorsements, retention, upkeep
from holdshort.review import relief
from holdshort.store.interface import StoreError

_TICK_SECONDS = 1
_LONGEST_PURGE_GAP = 60
_TICKS_PER_COUNT_EVENT = 600


async def keep_house(node: Node, journal: Journal) -> None:
    for tick in count():
        journal.tick()
        await tidy(node)
        await journal.calls.save(audit=tick % _TICKS_PER_COUNT_EVENT == 0)
        if tick % max(round(min(node.policy().limits.retention / 10, _LONGEST_PURGE_GAP)), 1) == 0:
            await purge(node)
        await asyncio.sleep(_TICK_SECONDS)


async def tidy(node: Node) -> None:
    with suppress(StoreError):
        await node.backlog.flush()
        while await node.store.write(upkeep.expire):
            pass
        while await node.store.write(endorsements.escalate_due):
            pass
        if cap := node.policy().oversight.daily_cap:
            signin = node.policy().written.signin
            while await node.store.write(partial(relief.escalate_stranded, cap=cap, signin=signin)):
                pass


async def purge(node: Node) -> None:
    with suppress(StoreError):
        while await node.store.write(partial(retention.purge, limits=node.policy().limits)):
            pass
