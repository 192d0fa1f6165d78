"""What the admin API answers about grants."""

from typing import Self

from pydantic import Field

from holdshort.admin.views.base import Time, View
from holdshort.features.grants.grants import Grant, GrantKind, GrantState


class GrantView(View):
    """An approval given ahead, bounded by scope, time and count."""

    id: str
    kind: str = Field(examples=list(GrantKind))
    state: str = Field(examples=list(GrantState))
    cause: str | None
    """Why it ended early."""
    agent: str
    rule: str
    host: str | None
    """Null for every host."""
    hold: str | None
    """The hold whose approval began the sequence or call, or whose rejection suggested it."""
    person: str
    reason: str | None
    count: int
    used: int
    bytes: int | None
    """The most that the bodies of a sequence may add up to."""
    bytes_used: int
    created_at: Time
    expires_at: Time

    @classmethod
    def of(cls, grant: Grant) -> Self:
        return cls.model_validate(grant, from_attributes=True)


class GrantList(View):
    grants: list[GrantView]
    """Newest first."""
    next: str | None
    """The `cursor` of the next page."""
