"""The work that no request asks for."""

import asyncio
from contextlib import suppress

from holdshort.gate.journal import Journal
from holdshort.gate.node import Node
from holdshort.holds import upkeep
from holdshort.store.interface import StoreError

_TICK_SECONDS = 1


async def keep_house(node: Node, journal: Journal) -> None:
    while True:
        journal.tick()
        await tidy(node)
        await asyncio.sleep(_TICK_SECONDS)


async def tidy(node: Node) -> None:
    with suppress(StoreError):
        await node.backlog.flush()
        while await node.store.write(upkeep.expire):
            pass
