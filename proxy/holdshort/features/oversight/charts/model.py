from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Shape:
    """An SVG element. Its places are percentages, so it fits any width with no script."""

    tag: str
    attributes: dict[str, str]
    text: str = ""


@dataclass(frozen=True, slots=True)
class ChartSlot:
    """One period, rule or person."""

    label: str
    value: str
    sample: str
    spread: str
    count: int
    shapes: tuple[Shape, ...]


@dataclass(frozen=True, slots=True)
class Key:
    swatch: Shape
    meaning: str


@dataclass(frozen=True, slots=True)
class Chart:
    title: str
    note: str
    headings: tuple[str, str, str]
    """Of each slot's value, sample and spread."""
    empty: str | None
    """What to say in its place, if there is nothing to draw."""
    legend: tuple[Key, ...]
    axes: tuple[Shape, ...]
    slots: tuple[ChartSlot, ...]


@dataclass(frozen=True, slots=True)
class ChartSection:
    by: str
    upright: bool
    """Whether slots are columns, and not rows."""
    drawn: int
    """Slots past this many are only in the tables."""
    left_out: str | None
    charts: tuple[Chart, ...]


@dataclass(frozen=True, slots=True)
class Tile:
    title: str
    value: str
    sample: str
    spread: str


@dataclass(frozen=True, slots=True)
class Board:
    tiles: tuple[Tile, ...]
    sections: tuple[ChartSection, ...]
