"""Scales, and the shapes that stand on them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from holdshort.features.oversight.charts import words
from holdshort.features.oversight.charts.model import Shape

_DURATIONS = (0.1, 1, 10, 60, 600, 3600, 6 * 3600, 86_400, 7 * 86_400, 70 * 86_400)
_MOST_STEPS = 4
_MOST_DATES = 4


@dataclass(frozen=True, slots=True)
class Scale:
    ticks: Sequence[float]
    label: Callable[[float], str]
    stretch: Callable[[float], float] = float

    def place(self, value: float) -> float:
        """From 0 to 1."""
        low, high = self.ticks[0], self.ticks[-1]
        start, at, end = map(self.stretch, (low, min(max(value, low), high), high))
        return (at - start) / (end - start)


def of_counts(values: Sequence[float]) -> Scale:
    return Scale(_round_steps(max(values)), _short)


def of_shares(values: Sequence[float]) -> Scale:
    most = max(*values, 0.04) * 100
    steps = (0, 25, 50, 75, 100) if most > 60 else _round_steps(most)
    return Scale([step / 100 for step in steps], words.percent)


def of_seconds(values: Sequence[float]) -> Scale:
    """Logarithmic, as a second and an hour may share a chart. It always spans 1 s to 1 min."""
    first = max((tick for tick in _DURATIONS if tick <= min(*values, 1)), default=_DURATIONS[0])
    last = min((tick for tick in _DURATIONS if tick >= max(*values, 60)), default=_DURATIONS[-1])
    return Scale([tick for tick in _DURATIONS if first <= tick <= last], words.duration, math.log)


def _round_steps(most: float) -> range:
    sizes = (digit * 10**power for power in range(20) for digit in (1, 2, 5))
    step = next(size for size in sizes if size * _MOST_STEPS >= most)
    return range(0, max(math.ceil(most / step), 1) * step + 1, step)


def _short(count: float) -> str:
    for suffix, size in (("M", 10**6), ("k", 10**3)):
        if count >= size:
            return f"{count / size:g}{suffix}"
    return f"{count:g}"


@dataclass(frozen=True, slots=True)
class Pen:
    """Values run up a column if `upright`, and otherwise along a row."""

    scale: Scale
    upright: bool

    def bar(self, style: str, start: float, end: float) -> Shape:
        near, far = sorted(map(self._along, (start, end)))
        box = (0.15, near, 0.7, far - near) if self.upright else (near, 0.25, far - near, 0.5)
        return _shape("rect", style, **dict(zip(("x", "y", "width", "height"), box, strict=True)))

    def span(self, style: str, low: float, high: float) -> Shape:
        return self._line(style, (low, 0.5), (high, 0.5))

    def rule(self, style: str, value: float) -> Shape:
        return self._line(style, (value, 0), (value, 1))

    def dot(self, style: str, value: float) -> Shape:
        x, y = self._point(value, 0.5)
        return _shape("circle", style, cx=x, cy=y, r="3.5")

    def grid(self) -> Iterator[Shape]:
        ticks = self.scale.ticks
        # A row has less room for labels than a column.
        every = 1 if self.upright else math.ceil(len(ticks) / (_MOST_STEPS + 1))
        for tick in ticks:
            yield self.rule("grid", tick)
        for tick in ticks[::every]:
            x, y = self._point(tick, 0 if self.upright else 1)
            style = "beside" if self.upright else "below"
            yield _shape("text", style, self.scale.label(tick), x=x, y=y)

    def _line(self, style: str, start: tuple[float, float], end: tuple[float, float]) -> Shape:
        (x1, y1), (x2, y2) = self._point(*start), self._point(*end)
        return _shape("line", style, x1=x1, y1=y1, x2=x2, y2=y2)

    def _point(self, value: float, across: float) -> tuple[float, float]:
        return (across, self._along(value)) if self.upright else (self._along(value), across)

    def _along(self, value: float) -> float:
        return 1 - self.scale.place(value) if self.upright else self.scale.place(value)


def dates(labels: Sequence[str]) -> Iterator[Shape]:
    """Under evenly spaced columns, and clear of the chart's edges."""
    every = math.ceil(len(labels) / _MOST_DATES)
    for at in range(len(labels) - 1 - every // 3, -1, -every):
        yield _shape("text", "below", labels[at], x=(at + 0.5) / len(labels), y=1)


def _shape(tag: str, style: str, text: str = "", /, **places: float | str) -> Shape:
    written = {
        name: place if isinstance(place, str) else f"{round(place * 100, 1):g}%"
        for name, place in places.items()
    }
    return Shape(tag, {"class": style, **written}, text)
