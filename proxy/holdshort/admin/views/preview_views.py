"""A hold's preview, and its agent's recent actions. Their text is an agent's or an origin's."""

from datetime import datetime
from typing import Self

from pydantic import Field

from holdshort.admin.views.base import Time, View
from holdshort.core.holds.preview import Preview
from holdshort.features.previews.recent import Deed


class RowView(View):
    label: str
    value: str | None
    """In a `diff`, null if the field is removed."""
    before: str | None
    flag: str | None
    """A warning, in words."""


class SectionView(View):
    kind: str = Field(
        examples=[
            *("diff", "count", "mail", "money", "refs", "tool", "change"),
            *("account", "redacted", "other"),
        ]
    )
    title: str
    status: str = Field(examples=["ok", "shortened", "failed", "impossible"])
    note: str | None
    """What the rows do not say, such as why the status is not `ok`."""
    count: int | None
    """How many things are affected. The rows are then a sample."""
    rows: list[RowView]


class PreviewView(View):
    """What the request would do. It is made before the hold opens, and never changes."""

    headline: str | None
    sections: list[SectionView]

    @classmethod
    def of(cls, preview: Preview) -> Self:
        return cls.model_validate(preview, from_attributes=True)


class DeedView(View):
    time: Time
    outcome: str = Field(examples=["passed", "denied", "pending", "sent"])
    """A hold's state as it is now, or what became of a request that had no hold."""
    method: str
    host: str
    summary: str | None
    hold: str | None

    @classmethod
    def of(cls, deed: Deed) -> Self:
        return cls(
            time=datetime.fromisoformat(deed.time),
            outcome=deed.outcome,
            method=deed.method,
            host=deed.host,
            summary=deed.summary,
            hold=deed.hold,
        )
