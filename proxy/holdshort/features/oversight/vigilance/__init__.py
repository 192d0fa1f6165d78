"""Measures from the store whether approvers really review holds. Start at `measurement`."""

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
from holdshort.features.oversight.vigilance.measurement import measure, measure_in_steps
from holdshort.features.oversight.vigilance.span import BadSpan, TimeSpan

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
