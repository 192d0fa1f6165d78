"""The query and the response models of /v1/vigilance and its charts."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated, Self

from pydantic import BeforeValidator, WithJsonSchema

from holdshort.admin.inputs import Input
from holdshort.admin.views.base import Time, View, moment
from holdshort.features.oversight.charts.board import draw
from holdshort.features.oversight.charts.model import ChartSection, Tile
from holdshort.features.oversight.vigilance import Period, Vigilance, WarningKind


def _timestamp(text: str) -> float:
    try:
        # In a query, the + of an offset arrives as a space unless it was escaped.
        day, mark, time = text.upper().partition("T")
        parsed = datetime.fromisoformat(day + mark + time.replace(" ", "+"))
    except ValueError:
        raise ValueError("must be a date or a time, like 2026-03-01 or 2026-03-01T09:00Z") from None
    if not 1971 <= parsed.year <= 9000:
        raise ValueError("must be between the years 1971 and 9000")
    return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()


_Moment = Annotated[float, BeforeValidator(_timestamp), WithJsonSchema({"type": "string"})]


class VigilanceQuery(Input):
    since: _Moment | None = None
    """A date or a time, in UTC unless it says. Without it, 30 days before `until`."""
    until: _Moment | None = None
    """The end of the range, exclusive. Without it, now."""
    period: Period = Period.DAY


class SpreadView(View):
    count: int
    median: float | None
    p10: float | None
    p90: float | None


class LoadView(View):
    per_day: float | None
    """Decisions on an average day that had any."""
    busiest_day: int | None
    """The most decisions in one day."""


class CanariesView(View):
    decided: int
    leaked: int
    leak_rate: float | None
    low: float | None
    """With `high`, the 95% Wilson interval of the rate."""
    high: float | None


class FiguresView(View):
    """A figure is null where it has no sample, or does not apply."""

    holds: int | None
    decisions: int
    approvals: int
    rejections: int
    reject_rate: float | None
    expired: int | None
    unopened: int
    """Approvals by someone who never opened the hold."""
    batched: int
    """Decisions that were made several at once."""
    largest_batch: int | None
    """The most holds that one action named."""
    reading_seconds: SpreadView
    decision_seconds: SpreadView
    load: LoadView
    canaries: CanariesView
    calls: int | None
    gated: int | None
    gated_share: float | None


class PeriodFiguresView(FiguresView):
    start: Time


class RuleFiguresView(FiguresView):
    rule: str


class PersonFiguresView(FiguresView):
    person: str


class WarningView(View):
    kind: WarningKind
    message: str
    rule: str | None
    change: str | None
    """YAML for the policy."""


class VigilanceView(View):
    since: Time
    until: Time
    period: Period
    total: FiguresView
    periods: list[PeriodFiguresView]
    rules: list[RuleFiguresView]
    people: list[PersonFiguresView]
    """Everyone for an auditor or an admin. For anyone else, only themselves."""
    warnings: list[WarningView]

    @classmethod
    def of(cls, found: Vigilance) -> Self:
        fields = asdict(found)
        fields.update(since=moment(found.since), until=moment(found.until))
        for period in fields["periods"]:
            period["start"] = moment(period["start"])
        return cls.model_validate(fields)


class ChartsView(View):
    """For the inbox alone. Its shape may change in any release."""

    tiles: tuple[Tile, ...]
    warnings: list[WarningView]
    sections: tuple[ChartSection, ...]

    @classmethod
    def of(cls, found: Vigilance) -> Self:
        board = draw(found)
        warnings = [WarningView.model_validate(w, from_attributes=True) for w in found.warnings]
        return cls(tiles=board.tiles, warnings=warnings, sections=board.sections)
