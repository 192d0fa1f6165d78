"""How the store is, found out in bounded time and without failing."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from holdshort.admin.services import Services
from holdshort.core.holds import queries
from holdshort.features.fleet import confirmations, nodes
from holdshort.features.fleet.nodes import Member
from holdshort.store.interface import Store, StoreError, Transaction

_PATIENCE_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Vitals:
    store_up: bool
    """Whether the store answers reads, and its latest write succeeded."""
    census: queries.OpenHoldCounts | None
    nodes: Sequence[Member] = ()
    unconfirmed_kills: int = 0


async def take(services: Services) -> Vitals:
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            found = await services.store.read(_read)
    except (StoreError, TimeoutError):
        return Vitals(store_up=False, census=None)
    members = found.nodes or services.alone()
    return replace(found, store_up=not services.store.is_failing, nodes=members)


async def takes_a_write(store: Store) -> bool:
    """Try an empty write. A locked store still reads, and `is_failing` is slow to notice."""
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            await store.write(lambda tx: None, urgent=True)
    except (StoreError, TimeoutError):
        return False
    return True


def _read(tx: Transaction) -> Vitals:
    return Vitals(True, queries.count_open(tx), nodes.listed(tx), confirmations.outstanding(tx))
