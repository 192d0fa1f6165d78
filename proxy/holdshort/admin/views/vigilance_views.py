"""The query and the response models of /v1/vigilance and its charts."""

from dataclasses import asdict
from typing import Self

from holdshort.admin.inputs import Input, Moment
from holdshort.admin.views.base import Time, View, moment
from holdshort.features.oversight.charts.board import draw
from holdshort.features.oversight.charts.model import ChartSection, Tile
from holdshort.features.oversight.vigilance import Period, Vigilance, WarningKind


class VigilanceQuery(Input):
    since: Moment | None = None
    """A date or a time, in UTC unless it says. Without it, 30 days before `until`."""
    until: Moment | None = None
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
