"""A model's opinion of a hold, or why there is none."""

from dataclasses import dataclass
from enum import StrEnum

from holdshort.base.errors import HoldshortError
from holdshort.core.holds.model import HoldDetails

LONGEST_NOTE = 200


class Risk(StrEnum):
    """From the lowest to the highest."""

    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


class Cause(StrEnum):
    AWAITED = "awaited"
    FAILED = "failed"
    TIMEOUT = "timeout"
    NONSENSE = "nonsense"
    OVERLOADED = "overloaded"
    SKIPPED = "skipped"


@dataclass(frozen=True, slots=True)
class Opinion:
    model: str
    risk: Risk
    confidence: float
    note: str
    """One line. An agent may have steered it."""
    partial: bool = False
    """Whether the model was shown only part of the hold."""
    raised: bool = False


@dataclass(frozen=True, slots=True)
class NoOpinion:
    cause: Cause
    detail: str
    """One sentence in Holdshort's own words."""


type Evaluation = Opinion | NoOpinion


def evaluation_of(details: HoldDetails) -> Evaluation | None:
    return details.extra(Opinion) or details.extra(NoOpinion)


class Unanswered(HoldshortError):
    """The model gave no opinion. The message is audited, so it never quotes the endpoint."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.lack = NoOpinion(cause, detail)
