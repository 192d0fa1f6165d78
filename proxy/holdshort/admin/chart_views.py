"""What the inbox draws its Vigilance view from."""

from typing import Self

from holdshort.admin.view import View
from holdshort.admin.vigilance_views import WarningView
from holdshort.review.charts.board import draw
from holdshort.review.charts.model import Section, Tile
from holdshort.review.vigilance import Vigilance


class ChartsView(View):
    """For the inbox alone. Its shape may change in any release."""

    tiles: tuple[Tile, ...]
    warnings: list[WarningView]
    sections: tuple[Section, ...]

    @classmethod
    def of(cls, found: Vigilance) -> Self:
        board = draw(found)
        warnings = [WarningView.model_validate(w, from_attributes=True) for w in found.warnings]
        return cls(tiles=board.tiles, warnings=warnings, sections=board.sections)
