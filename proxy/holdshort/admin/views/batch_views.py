"""The inputs and the response models for several holds at once."""

from collections import Counter
from dataclasses import replace
from typing import Annotated, Self

from pydantic import Field, field_validator

from holdshort.admin.inputs import Input, Name, Reason
from holdshort.admin.views.approver_views import Viewer
from holdshort.admin.views.base import View
from holdshort.admin.views.hold_views import HoldView
from holdshort.base.text import clip
from holdshort.core.holds.model import HoldDetails
from holdshort.core.holds.queries import LISTED_EXCERPT_BYTES
from holdshort.features.batches.comparing import Comparison
from holdshort.features.batches.deciding import MOST_HOLDS
from holdshort.features.batches.groups import Queue


class NamedHold(Input):
    id: Name
    digest: Name
    """The digest of the hold that was read. If it differs, this hold is not decided."""
    tier: Annotated[int, Field(ge=0, le=2, strict=True)] | None = None
    """The tier that was read. If it has been raised since, this hold is not decided."""


class _Several(Input):
    holds: list[NamedHold] = Field(min_length=1, max_length=MOST_HOLDS)

    @field_validator("holds")
    @classmethod
    def _has_each_once(cls, holds: list[NamedHold]) -> list[NamedHold]:
        ((hold_id, count),) = Counter(each.id for each in holds).most_common(1)
        if count > 1:
            raise ValueError(f'must name each hold once, but "{clip(hold_id, 40)}" is repeated')
        return holds


class Approvals(_Several):
    reason: Reason | None = None
    """Needed for those at tier 2. It is recorded with each."""


class Rejections(_Several):
    reason: Reason
    """Each agent is told this."""


class QueueQuery(Input):
    agent: Name | None = None
    grouped: bool = True
    limit: int = Field(100, ge=1, le=10_000)


class ResultView(View):
    id: str
    status: int
    """What the same decision on this hold alone would have answered. 200 if it was recorded."""
    detail: str | None
    """Why it was not."""
    hold: HoldView | None
    """The hold after the decision. It is still pending if it needs more approvals."""


class ResultList(View):
    batch: str | None
    """The id that these decisions share in the audit log. Null if only one hold was named."""
    results: list[ResultView]
    """One for each hold, in the order given."""


def listed(details: HoldDetails, viewer: Viewer) -> HoldView:
    """With as little of its body as a list of holds has."""
    shown = details.description
    shown = shown and replace(shown, body=shown.body[:LISTED_EXCERPT_BYTES])
    return HoldView.of(replace(details, description=shown), viewer)


class GroupView(View):
    first: HoldView
    count: int
    tier: int
    """The highest in the group."""


class QueueView(View):
    """For the inbox alone. Its shape may change in any release."""

    agents: dict[str, int]
    """How many holds each agent has pending, whatever the filter."""
    groups: list[GroupView]
    holds: list[HoldView]
    """Those that are in no group."""

    @classmethod
    def of(cls, queue: Queue, viewer: Viewer) -> Self:
        return cls(
            agents=queue.agents,
            groups=[
                GroupView(first=listed(each.first, viewer), count=each.count, tier=each.tier)
                for each in queue.groups
            ],
            holds=[listed(each, viewer) for each in queue.holds],
        )


class ValueView(View):
    label: str
    text: str | None
    """Null if this hold has no such field."""
    is_cut: bool


class MemberView(View):
    hold: HoldView
    values: list[ValueView]
    """Its side of each field that differs within the group."""


class OutlierView(View):
    hold: HoldView
    reasons: list[str]


class ComparisonView(View):
    """For the inbox alone. Its shape may change in any release."""

    members: list[MemberView]
    """The first has as much of its body as GET /v1/holds/{id} gives."""
    apart: list[OutlierView]
    unlisted_fields: int
    """How many more fields differ between the members."""
    total: int
    """How many such holds are pending. Only the oldest are compared."""

    @classmethod
    def of(cls, comparison: Comparison, total: int, viewer: Viewer) -> Self:
        return cls(
            members=[
                MemberView(
                    hold=(listed if place else HoldView.of)(each.details, viewer),
                    values=[ValueView.model_validate(v, from_attributes=True) for v in each.values],
                )
                for place, each in enumerate(comparison.members)
            ],
            apart=[
                OutlierView(hold=listed(each.details, viewer), reasons=list(each.reasons))
                for each in comparison.apart
            ],
            unlisted_fields=comparison.unlisted_fields,
            total=total,
        )
