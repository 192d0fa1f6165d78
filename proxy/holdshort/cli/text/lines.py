"""A line for a terminal: a `lead` that Holdshort wrote, then `text` that may be an agent's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from holdshort.base.text import inert

# Starts each line that an agent wrote, so that it cannot be mistaken for one of Holdshort's.
MARGIN = "  | "

type Tone = Literal["plain", "title", "quiet", "good", "warning"]
type LabelledValues = list[tuple[str, object]]


@dataclass(frozen=True, slots=True)
class Line:
    text: str = ""
    tone: Tone = "plain"
    lead: str = ""

    def __str__(self) -> str:
        return inert(self.lead + self.text)


def labelled(fields: Sequence[tuple[str, object]], width: int) -> list[Line]:
    """Those that are None are left out."""
    return [
        Line(str(value), lead=label.ljust(width)) for label, value in fields if value is not None
    ]


def quoted(text: str, lead: str) -> list[Line]:
    """Text of several lines. Only the first has the label in `lead`, but all have the margin."""
    first, *rest = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    return [Line(first, lead=lead), *(Line(each, lead=MARGIN.ljust(len(lead))) for each in rest)]


def wrapped(lines: Iterable[Line], width: int) -> Iterator[Line]:
    """Escapes control characters and wraps to `width`. A wrapped line repeats its margin."""
    from rich.cells import cell_len

    for line in lines:
        lead = inert(line.lead)
        hanging = (MARGIN if lead.startswith(MARGIN) else "").ljust(cell_len(lead))
        text = inert(line.text)
        if lead.startswith(MARGIN) and cell_len(lead) > width * 2 // 3:
            lead, hanging, text = MARGIN, f"{MARGIN}  ", lead.removeprefix(MARGIN) + text
        for piece in _split(text, width - cell_len(hanging)):
            yield Line(piece, line.tone, lead)
            lead = hanging


@lru_cache(maxsize=256)
def _split(text: str, width: int) -> tuple[str, ...]:
    from rich.cells import cell_len

    if cell_len(text) <= width:
        return (text,)
    from rich.console import Console
    from rich.text import Text

    return tuple(each.plain for each in Text(text).wrap(Console(), max(width, 2), overflow="fold"))
