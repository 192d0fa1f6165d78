"""How the store is, found out in bounded time and without failing."""

import asyncio
from dataclasses import dataclass

from holdshort.holds import queries
from holdshort.store.interface import Store, StoreError

_PATIENCE_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Vitals:
    store_up: bool
    """Whether it answers reads and took the latest write."""
    census: queries.Census | None


async def take(store: Store) -> Vitals:
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            census = await store.read(queries.census)
    except (StoreError, TimeoutError):
        return Vitals(store_up=False, census=None)
    return Vitals(store_up=not store.is_failing, census=census)
