"""What each chart reads from the figures, and what it calls that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from holdshort.features.oversight.charts import geometry
from holdshort.features.oversight.charts.words import NOTHING, counted, duration, number, percent
from holdshort.features.oversight.vigilance.advice import MOST_GATED
from holdshort.features.oversight.vigilance.figures import Figures, Spread, wilson


@dataclass(frozen=True, slots=True)
class GaugeReading:
    value: str = NOTHING
    sample: str = "no sample"
    spread: str = ""
    count: int = 0
    stack: tuple[float, ...] = ()
    """Bars, end to end."""
    point: float | None = None
    span: tuple[float, float] | None = None

    @property
    def extent(self) -> list[float]:
        dot = [] if self.point is None else [self.point]
        return [*dot, *(self.span or ()), *([sum(self.stack)] if self.stack else ())]


@dataclass(frozen=True, slots=True)
class Gauge:
    title: str
    note: str
    headings: tuple[str, str, str]
    empty: str
    read: Callable[[Figures], GaugeReading]
    scale: Callable[[Sequence[float]], geometry.Scale]
    stack: tuple[tuple[str, str], ...] = ()
    """Each bar's style, and what it means."""
    limit: float | None = None


def _decisions(figures: Figures) -> GaugeReading:
    stack = (figures.approvals, figures.rejections, figures.expired or 0)
    sample = f"{figures.rejections:,} rejected"
    return GaugeReading(f"{figures.decisions:,}", sample, f"{stack[2]:,}", sum(stack), stack)


def _load(figures: Figures) -> GaugeReading:
    usual, most = figures.load.per_day, figures.load.busiest_day
    if not usual or not most:
        return GaugeReading()
    sample = counted(figures.decisions, "decision")
    return GaugeReading(f"{number(usual)} a day", sample, f"{most:,}", most, (usual, most - usual))


def _share(part: int, whole: int) -> GaugeReading:
    if not whole:
        return GaugeReading()
    low, high = wilson(part, whole)
    words = (percent(part / whole), f"{part:,} of {whole:,}", f"{percent(low)} to {percent(high)}")
    return GaugeReading(*words, whole, point=part / whole, span=(low, high))


def _seconds(spread: Spread) -> GaugeReading:
    median, low, high = spread.median, spread.p10, spread.p90
    if median is None or low is None or high is None:
        return GaugeReading()
    words = (duration(median), f"{spread.count:,} timed", f"{duration(low)} to {duration(high)}")
    return GaugeReading(*words, spread.count, point=median, span=(low, high))


def _gated(figures: Figures) -> GaugeReading:
    if not figures.calls or figures.gated is None or figures.gated_share is None:
        return GaugeReading()
    words = (percent(figures.gated_share), f"{figures.gated:,} of {figures.calls:,}")
    return GaugeReading(*words, count=figures.calls, stack=(figures.gated_share,))


_SHARE = ("Share", "Sample", "95% interval")
_TIME = ("Median", "Sample", "Middle 80%")

DECISIONS = Gauge(
    "Decisions",
    "With the holds that expired undecided.",
    ("Decisions", "Of those", "Expired"),
    "Nothing was decided.",
    _decisions,
    geometry.of_counts,
    stack=(("first", "Approved"), ("second", "Rejected"), ("rest", "Expired")),
)
LOAD = Gauge(
    "Load",
    "Decisions on the days that had any.",
    ("Average", "Sample", "Busiest day"),
    "Nothing was decided.",
    _load,
    geometry.of_counts,
    stack=(("first", "Average day"), ("rest", "Busiest day")),
)
REJECTED = Gauge(
    "Reject rate",
    "Near zero, the agent is good or nobody reads.",
    _SHARE,
    "Nothing was approved or rejected.",
    lambda figures: _share(figures.rejections, figures.approvals + figures.rejections),
    geometry.of_shares,
)
LEAKED = Gauge(
    "Canary leak rate",
    "Planted faults that were approved. Lower is better.",
    _SHARE,
    "No canary was decided.",
    lambda figures: _share(figures.canaries.leaked, figures.canaries.decided),
    geometry.of_shares,
)
UNOPENED = Gauge(
    "Approved unopened",
    "Approvals by someone who never opened the hold.",
    _SHARE,
    "Nothing was approved.",
    lambda figures: _share(figures.unopened, figures.approvals),
    geometry.of_shares,
)
BATCHED = Gauge(
    "Decided in batches",
    "Decisions that were made several at once.",
    _SHARE,
    "Nothing was decided.",
    lambda figures: _share(figures.batched, figures.decisions),
    geometry.of_shares,
)
READING = Gauge(
    "Reading time",
    "From opening a hold to deciding it, on a log scale.",
    _TIME,
    "No hold was opened and then decided.",
    lambda figures: _seconds(figures.reading_seconds),
    geometry.of_seconds,
)
WAITING = Gauge(
    "Time to decision",
    "How long a hold waited, on a log scale.",
    _TIME,
    "Nothing was decided.",
    lambda figures: _seconds(figures.decision_seconds),
    geometry.of_seconds,
)
GATED = Gauge(
    "Calls gated",
    "The more that is held, the less each hold is read.",
    ("Share", "Calls", ""),
    "No call was counted.",
    _gated,
    geometry.of_shares,
    stack=(("first", "Gated"),),
    limit=MOST_GATED,
)
