"""Passes each new audit event to listeners. This is how one part learns what another has done."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from holdshort.audit import chain
from holdshort.base import logs
from holdshort.store.interface import HoldInterest, Store, StoreError

# Another process's writes give no signal, so the log is also polled.
_POLL_SECONDS = 1
_PAGE = 500


class Feed:
    def __init__(
        self, store: Store, *, after: int, read: Callable[..., list[chain.Event]] = chain.events
    ) -> None:
        self._read = read
        self._store = store
        self._after = after
        self._listeners: list[Callable[[chain.Event], None]] = []
        self.heeds: HoldInterest = lambda hold_id: True
        """Whether to read another node's change to this hold at once, not at the next poll."""

    @property
    def position(self) -> int:
        """Listeners are told of the events after this one."""
        return self._after

    def subscribe(self, listener: Callable[[chain.Event], None]) -> None:
        self._listeners.append(listener)

    def rewind(self, to: int) -> None:
        """The store has lost events, and their numbers will be used again from this one on."""
        self._after = min(self._after, to - 1)

    async def run(self) -> None:
        while True:
            await self._store.changed(_POLL_SECONDS, self.heeds)
            with suppress(StoreError):
                await self._catch_up()

    async def _catch_up(self) -> None:
        while True:
            page = await self._store.read(partial(self._read, after=self._after, limit=_PAGE))
            for event in page:
                self._after = event["seq"]
                for listener in self._listeners:
                    try:
                        listener(event)
                    except Exception as error:
                        logs.fault("listener_failed", error)
            if len(page) < _PAGE:
                return
            await asyncio.sleep(0)
