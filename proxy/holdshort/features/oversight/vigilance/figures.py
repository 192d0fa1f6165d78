"""The figures of a measurement, and the running counts from which they are computed.

A figure is None if it has no sample or does not apply. The counts do not grow with the holds.
"""

from dataclasses import dataclass
from enum import StrEnum


class Period(StrEnum):
    """In UTC. A week starts on Monday."""

    HOUR = "hour"
    DAY = "day"
    WEEK = "week"


class WarningKind(StrEnum):
    GATED_SHARE = "gated_share"
    CANARIES_LEAKED = "canaries_leaked"
    ALWAYS_APPROVED = "always_approved"


@dataclass(frozen=True, slots=True)
class Spread:
    count: int
    median: float | None
    p10: float | None
    p90: float | None


@dataclass(frozen=True, slots=True)
class Load:
    per_day: float | None
    """Decisions on an average day that had any."""
    busiest_day: int | None
    """The most decisions in one day."""


@dataclass(frozen=True, slots=True)
class Canaries:
    decided: int
    leaked: int
    leak_rate: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True, slots=True)
class Figures:
    holds: int | None
    decisions: int
    approvals: int
    rejections: int
    reject_rate: float | None
    expired: int | None
    unopened: int
    reading_seconds: Spread
    decision_seconds: Spread
    load: Load
    canaries: Canaries
    calls: int | None
    gated: int | None
    gated_share: float | None


@dataclass(frozen=True, slots=True)
class PeriodFigures(Figures):
    start: float


@dataclass(frozen=True, slots=True)
class RuleFigures(Figures):
    rule: str


@dataclass(frozen=True, slots=True)
class PersonFigures(Figures):
    person: str


@dataclass(frozen=True, slots=True)
class Advice:
    """A warning. It names no person, since everyone who reads holds may see it."""

    kind: WarningKind
    message: str
    rule: str | None = None
    change: str | None = None
    """YAML for the policy."""


@dataclass(frozen=True, slots=True)
class Vigilance:
    since: float
    until: float
    period: Period
    total: Figures
    periods: tuple[PeriodFigures, ...]
    """Every period, including empty ones, oldest first."""
    rules: tuple[RuleFigures, ...]
    people: tuple[PersonFigures, ...]
    """Like `rules`, those with the most decisions first."""
    warnings: tuple[Advice, ...]
