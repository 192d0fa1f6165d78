"""Whether people are really in the loop, from the store alone. docs/audit.md defines it."""

from holdshort.features.oversight.vigilance.figures import (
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
from holdshort.features.oversight.vigilance.span import BadSpan, TimeSpan
from holdshort.features.oversight.vigilance.survey import measure, measure_in_steps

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
    "Spread",
    "TimeSpan",
    "Vigilance",
    "WarningKind",
    "measure",
    "measure_in_steps",
]
