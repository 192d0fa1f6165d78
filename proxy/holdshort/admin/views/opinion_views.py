"""A model's opinion, as the admin API gives it."""

from typing import Self

from pydantic import Field

from holdshort.admin.views.base import View
from holdshort.features.evaluator.opinion import Evaluation, Lack, NoOpinion, Opinion, Risk


class OpinionView(View):
    """A language model's opinion. It may be wrong, and the agent may have steered it."""

    model: str
    risk: str = Field(examples=list(Risk))
    confidence: float = Field(ge=0, le=1)
    """The model's own estimate."""
    note: str
    """One line of untrusted text."""
    partial: bool
    """Whether the model was shown only part of the hold."""
    raised: bool
    """Whether it raised the hold to tier 2."""

    @classmethod
    def of(cls, evaluation: Evaluation | None) -> Self | None:
        is_given = isinstance(evaluation, Opinion)
        return cls.model_validate(evaluation, from_attributes=True) if is_given else None


class NoOpinionView(View):
    """Why the evaluator has given no opinion. Only `awaited` can still change."""

    cause: str = Field(examples=list(Lack))
    detail: str

    @classmethod
    def of(cls, evaluation: Evaluation | None) -> Self | None:
        is_lacking = isinstance(evaluation, NoOpinion)
        return cls.model_validate(evaluation, from_attributes=True) if is_lacking else None
