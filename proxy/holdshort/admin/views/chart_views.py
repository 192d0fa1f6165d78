"""What the inbox draws its Vigilance view from."""

from typing import Self

from holdshort.admin.views.base import View
from holdshort.admin.views.vigilance_views import WarningView
from holdshort.features.oversight.charts.board import draw
from holdshort.features.oversight.charts.model import ChartSection, Tile
from holdshort.features.oversight.vigilance import Vigilance


class ChartsView(View):
    """For the inbox alone. Its shape may change in any release."""

    tiles: tuple[Tile, ...]
    warnings: list[WarningView]
    sections: tuple[ChartSection, ...]

    @classmethod
    def of(cls, found: Vigilance) -> Self:
        board = draw(found)
        warnings = [WarningView.model_validate(w, from_attributes=True) for w in found.warnings]
        return cls(tiles=board.tiles, warnings=warnings, sections=board.sections)
