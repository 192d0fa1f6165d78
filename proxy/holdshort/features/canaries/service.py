"""Plants canaries, at the policy's rate and on demand. It has no way to reach an origin."""

import asyncio
import secrets
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from holdshort.base import logs
from holdshort.core.holds.errors import Conflict
from holdshort.features.canaries import canary_store
from holdshort.features.canaries.canary_store import CanaryDraft, SourceHold
from holdshort.features.canaries.generate import drafts
from holdshort.policy.policy import Policy
from holdshort.store.interface import Store, StoreError

_NO_SOURCE = (
    "No recent hold can carry a fault. A canary is made from a request that was held for a "
    "person in the last day, and that has an amount, a recipient or a filter."
)
_random = secrets.SystemRandom()


class CanaryService:
    def __init__(
        self,
        store: Store,
        policy: Callable[[], Policy],
        request_counts: Counter[tuple[str, str]],
        *,
        wait: float | None = None,
    ) -> None:
        """`wait` overrides the policy's time for which a client waits on a hold."""
        self._store, self._policy, self._wait = store, policy, wait
        self._request_counts = request_counts

    async def plant(self, asked_by: str | None = None) -> str:
        """Returns the hold's id, or raises Conflict. A scheduled canary never reuses a source."""
        obstacle = ""
        for source in await self._store.read(canary_store.sources):
            if source.uses and asked_by is None:
                break
            for draft in await asyncio.to_thread(self._drafts, source):
                try:
                    hold = await self._store.write(
                        partial(canary_store.plant, draft=draft, asked_by=asked_by)
                    )
                except Conflict as conflict:
                    obstacle = f" One was tried: {conflict}"
                    continue
                # Count a request too, or the metrics would reveal a hold with no request.
                self._request_counts["held", hold.effect] += 1
                return hold.id
        raise Conflict(_NO_SOURCE + obstacle)

    async def plant_due(self) -> None:
        with suppress(StoreError, Conflict):
            if await self._store.read(canary_store.is_any_due) and await self._store.write(
                canary_store.claim_due
            ):
                await self.plant()

    async def run(self) -> None:
        while True:
            # At random intervals, so that timing does not reveal a canary.
            await asyncio.sleep(_random.uniform(0.2, 1.2))
            if self._policy().written.review.canary_rate:
                await self.plant_due()

    def _drafts(self, source: SourceHold) -> list[CanaryDraft]:
        policy = self._policy()
        try:
            return list(drafts(source, policy, self._wait))
        except Exception as error:
            # An agent's odd request must not take the process down with this job.
            logs.fault("canary_fault", error)
            return []
