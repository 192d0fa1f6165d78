"""The last week's vigilance as gauges. The page needs no token, so they name no person or rule."""

import asyncio
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from holdshort.features.oversight.vigilance import (
    Period,
    Spread,
    TimeSpan,
    Vigilance,
    WarningKind,
    measure_in_steps,
)
from holdshort.features.oversight.vigilance.span import DAY
from holdshort.store.interface import Store, StoreError

_WINDOW = 7 * DAY
_PATIENCE_SECONDS = 1
# After a measurement slower than _SLOW_SECONDS, wait _REST times its duration before the next.
_SLOW_SECONDS = 0.25
_REST = 50

type _Samples = Mapping[str, float | None]


class VigilanceGauges:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._latest: Vigilance | None = None
        self._measuring: asyncio.Task[None] | None = None
        self._rests_until = 0.0

    async def refresh(self) -> None:
        """Start a measurement and wait briefly. A slow one is served by a later scrape."""
        is_idle = self._measuring is None or self._measuring.done()
        if is_idle and time.monotonic() >= self._rests_until:
            self._measuring = asyncio.create_task(self._measure())
        if self._measuring:
            await asyncio.wait([self._measuring], timeout=_PATIENCE_SECONDS)

    async def close(self) -> None:
        if self._measuring:
            self._measuring.cancel()
            await asyncio.wait([self._measuring])

    async def _measure(self) -> None:
        began, found = time.monotonic(), None
        with suppress(StoreError):
            now = await self._store.read(lambda tx: tx.now)
            found = await measure_in_steps(self._store, TimeSpan(now - _WINDOW, now, Period.DAY))
        self._latest = found
        if found and (took := time.monotonic() - began) > _SLOW_SECONDS:
            self._rests_until = time.monotonic() + took * _REST

    def collect(self) -> Iterator[Metric]:
        if (found := self._latest) is None:
            return
        total, canaries = found.total, found.total.canaries
        calls, gated = total.calls or 0, total.gated or 0
        kinds = [each.kind for each in found.warnings]
        yield _gauge("calls", "Calls.", "gated", {"true": gated, "false": calls - gated})
        yield _gauge(
            "decisions",
            "Decisions by people.",
            "verdict",
            {"approve": total.approvals, "reject": total.rejections},
        )
        yield GaugeMetricFamily(
            "holdshort_vigilance_unopened_approvals",
            "Approvals by someone who never opened the hold. Over the last 7 days.",
            total.unopened,
        )
        yield GaugeMetricFamily(
            "holdshort_vigilance_busiest_approver_decisions",
            "The most decisions by one person in one day. Over the last 7 days.",
            max((each.load.busiest_day or 0 for each in found.people), default=0),
        )
        yield _gauge("reading_seconds", "Reading time.", "percentile", _at(total.reading_seconds))
        yield _gauge(
            "decision_seconds", "Time to decision.", "percentile", _at(total.decision_seconds)
        )
        yield _gauge(
            "canaries",
            "Canaries that were decided.",
            "outcome",
            {"caught": canaries.decided - canaries.leaked, "leaked": canaries.leaked},
        )
        yield _gauge(
            "canary_leak_ratio",
            "The 95% interval of the share of canaries that leak.",
            "bound",
            {"low": canaries.low or 0, "high": 1 if canaries.high is None else canaries.high},
        )
        yield _gauge("warnings", "Warnings.", "kind", {k: kinds.count(k) for k in WarningKind})


def _at(spread: Spread) -> _Samples:
    return {"10": spread.p10, "50": spread.median, "90": spread.p90}


def _gauge(name: str, meaning: str, label: str, samples: _Samples) -> Metric:
    family = GaugeMetricFamily(
        f"holdshort_vigilance_{name}", f"{meaning} Over the last 7 days.", labels=[label]
    )
    for key, value in samples.items():
        if value is not None:
            family.add_metric([key], value)
    return family
