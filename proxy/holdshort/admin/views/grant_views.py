"""What the admin API answers about grants."""

from typing import Self

from pydantic import Field

from holdshort.admin.views.base import Time, View
from holdshort.core.holds.model import HoldDetails
from holdshort.features.grants.grants import Grant, GrantKind, GrantState
from holdshort.features.tasks import bounds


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
    """Null for every host, and for a task, which has a `scope`."""
    hold: str | None
    """The hold whose approval began the sequence, call or task, or whose rejection suggested it."""
    person: str
    reason: str | None
    count: int
    used: int
    bytes: int | None
    """The most that the bodies of a sequence may add up to."""
    bytes_used: int
    sentence: str | None
    """A task's bounds, as its approver gave them."""
    scope: str | None
    effects: list[str]
    """What a task covers. Empty for other kinds."""
    created_at: Time
    expires_at: Time

    @classmethod
    def of(cls, grant: Grant) -> Self:
        return cls.model_validate(grant, from_attributes=True)


class TaskOfferView(View):
    """The bounds within which `"task": true` also approves the agent's other requests."""

    sentence: str
    scope: str
    """One that ends in `/` covers all under it."""
    effects: list[str]
    count: int
    duration: int
    """In seconds."""
    addable_effects: list[str]
    """What the approver may add to `effects`."""

    @classmethod
    def of(cls, details: HoldDetails) -> Self | None:
        offer = bounds.proposed(details)
        return cls.model_validate(offer, from_attributes=True) if offer else None


class GrantList(View):
    grants: list[GrantView]
    """Newest first."""
    next: str | None
    """The `cursor` of the next page."""
