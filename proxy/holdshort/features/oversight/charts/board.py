"""From a measurement to its tiles and charts."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from holdshort.features.oversight.charts import gauges, geometry
from holdshort.features.oversight.charts.gauges import Gauge, GaugeReading
from holdshort.features.oversight.charts.geometry import Pen
from holdshort.features.oversight.charts.model import (
    Board,
    Chart,
    ChartSection,
    ChartSlot,
    Key,
    Shape,
    Tile,
)
from holdshort.features.oversight.charts.words import percent
from holdshort.features.oversight.vigilance.figures import Figures, Period, Vigilance

MOST_DRAWN = 12
MOST_LISTED = 100
_FEW = 10
_ATTENTION = (gauges.REJECTED, gauges.READING, gauges.LEAKED, gauges.WAITING)
_BY_PERIOD = (gauges.DECISIONS, *_ATTENTION, gauges.GATED)
_BY_RULE = (gauges.DECISIONS, *_ATTENTION, gauges.UNOPENED, gauges.BATCHED)
_BY_PERSON = (gauges.LOAD, *_ATTENTION, gauges.UNOPENED, gauges.BATCHED)
# In full, and under an axis.
_DATES = {
    Period.HOUR: ("{0:%Y-%m-%d %H:%M}", "{0:%a %H:%M}"),
    Period.DAY: ("{0:%Y-%m-%d}", "{0.day} {0:%b}"),
    Period.WEEK: ("Week of {0.day} {0:%b %Y}", "{0.day} {0:%b}"),
}
_OVER_A_YEAR = 366 * 86_400
_SWATCH = Pen(geometry.of_counts([1]), upright=False)

type _Rows = Sequence[tuple[str, Figures]]


def draw(found: Vigilance) -> Board:
    rules = [(each.rule, each) for each in found.rules]
    people = [(each.person, each) for each in found.people]
    return Board(
        tuple(_tiles(found.total)),
        (
            _over_time(found),
            _ranked("rule", rules, _BY_RULE),
            _ranked("person", people, _BY_PERSON),
        ),
    )


def _tiles(total: Figures) -> Iterator[Tile]:
    split = (f"{total.approvals:,} approved", f"{total.rejections:,} rejected")
    yield Tile("Decisions", f"{total.decisions:,}", *split)
    for gauge in (gauges.REJECTED, gauges.READING, gauges.LEAKED, gauges.UNOPENED, gauges.GATED):
        reading = gauge.read(total)
        unbroken = reading.spread.replace(" ", "\N{NO-BREAK SPACE}")
        spread = unbroken and f"{gauge.headings[2]}: {unbroken}"
        yield Tile(gauge.title, reading.value, reading.sample, spread)
    if total.largest_batch:
        reading, largest = gauges.BATCHED.read(total), f"Largest: {total.largest_batch:,} holds"
        yield Tile(gauges.BATCHED.title, reading.value, reading.sample, largest)


def _over_time(found: Vigilance) -> ChartSection:
    full, short = _DATES[found.period]
    if found.until - found.since > _OVER_A_YEAR:
        short = "{0:%b %Y}"
    starts = [datetime.fromtimestamp(each.start, UTC) for each in found.periods]
    rows = list(zip(map(full.format, starts), found.periods, strict=True))
    dates = tuple(geometry.dates([short.format(start) for start in starts]))
    charts = [_chart(gauge, rows, len(rows), dates) for gauge in _BY_PERIOD]
    return ChartSection("period", True, len(rows), None, _unless_blank(charts))


def _ranked(by: str, rows: _Rows, wanted: Sequence[Gauge]) -> ChartSection:
    left_out = None
    if len(rows) > MOST_DRAWN:
        listed = f"the busiest {MOST_LISTED}" if len(rows) > MOST_LISTED else "all"
        left_out = (
            f"Of {len(rows):,}, the charts draw the {MOST_DRAWN} with the most decisions, "
            f"and the tables list {listed}."
        )
    charts = [_chart(gauge, rows[:MOST_LISTED], MOST_DRAWN, None) for gauge in wanted]
    return ChartSection(by, False, MOST_DRAWN, left_out, _unless_blank(charts))


def _unless_blank(charts: Sequence[Chart]) -> tuple[Chart, ...]:
    return () if all(chart.empty for chart in charts) else tuple(charts)


def _chart(gauge: Gauge, rows: _Rows, drawn: int, dates: tuple[Shape, ...] | None) -> Chart:
    """With `dates`, in columns above them."""
    readings = [gauge.read(figures) for _, figures in rows]
    limit = [] if gauge.limit is None else [gauge.limit]
    extent = [value for reading in readings[:drawn] for value in reading.extent]
    pen = Pen(gauge.scale([*extent, *limit] or [1]), upright=dates is not None)
    slots = tuple(
        ChartSlot(
            label,
            reading.value,
            reading.sample,
            reading.spread,
            reading.count,
            tuple(_marks(pen, gauge, reading)) if place < drawn else (),
        )
        for place, ((label, _), reading) in enumerate(zip(rows, readings, strict=True))
    )
    return Chart(
        title=gauge.title,
        note=gauge.note,
        headings=gauge.headings,
        empty=None if any(reading.count for reading in readings) else gauge.empty,
        legend=tuple(_legend(gauge, readings[:drawn])),
        axes=(*pen.grid(), *(pen.rule("limit", value) for value in limit), *(dates or ())),
        slots=slots,
    )


def _marks(pen: Pen, gauge: Gauge, reading: GaugeReading) -> Iterator[Shape]:
    start = 0.0
    for (style, _), size in zip(gauge.stack, reading.stack, strict=False):
        if size:
            yield pen.bar(style, start, start + size)
        start += size
    if reading.span:
        yield pen.span("span", *reading.span)
    if reading.point is not None:
        yield pen.dot("few" if reading.count < _FEW else "dot", reading.point)


def _legend(gauge: Gauge, readings: Sequence[GaugeReading]) -> Iterator[Key]:
    for style, meaning in gauge.stack:
        yield Key(_SWATCH.bar(style, 0, 1), meaning)
    if gauge.limit is not None:
        yield Key(_SWATCH.span("limit", 0, 1), f"Warns past {percent(gauge.limit)}")
    if not gauge.stack:
        yield Key(_SWATCH.dot("dot", 0.5), gauge.headings[0])
        yield Key(_SWATCH.span("span", 0, 1), gauge.headings[2])
        if any(0 < reading.count < _FEW for reading in readings):
            yield Key(_SWATCH.dot("few", 0.5), f"Sample under {_FEW}")
