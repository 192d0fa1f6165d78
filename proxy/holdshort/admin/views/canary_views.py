"""Canaries, as the admin API gives them."""

from typing import Self

from pydantic import Field

from holdshort.admin.views.base import View
from holdshort.features.canaries.canaries import Fault, Reveal


class CanaryView(View):
    """The hold was made up, with one fault. Nothing was sent."""

    fault: str = Field(examples=list(Fault))
    caught: bool | None
    """True if it was rejected, false if it was approved, and null if it ended undecided."""
    message: str
    """For the approver. It may quote the agent."""

    @classmethod
    def of(cls, reveal: Reveal | None) -> Self | None:
        return cls.model_validate(reveal, from_attributes=True) if reveal else None


class Planted(View):
    id: str
    """The id of the new hold."""
