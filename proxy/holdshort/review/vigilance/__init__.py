"""Whether people are really in the loop, from the store alone. docs/vigilance.md defines it."""

from holdshort.review.vigilance.figures import (
    Advice,
    Canaries,
    Figures,
    Load,
    Period,
    PeriodFigures,
    PersonFigures,
    RuleFigures,
    Spread,
    Vigilance,
    WarningKind,
)
from holdshort.review.vigilance.span import BadSpan, Span
from holdshort.review.vigilance.survey import measure, measure_in_steps

__all__ = [
    "Advice",
    "BadSpan",
    "Canaries",
    "Figures",
    "Load",
    "Period",
    "PeriodFigures",
    "PersonFigures",
    "RuleFigures",
    "Span",
    "Spread",
    "Vigilance",
    "WarningKind",
    "measure",
    "measure_in_steps",
]
