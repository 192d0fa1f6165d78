"""`--since` and `--until`, as every command takes them."""

import time
from datetime import UTC, datetime
from typing import Annotated

import typer

from holdshort.base.units import parse_duration, rfc3339

Since = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="From this date or time, or this long ago, such as 7d."),
]
Until = Annotated[
    str | None, typer.Option(metavar="TIME", help="Up to this time, and not including it.")
]


def moment(flag: str, text: str) -> float:
    try:
        if text[-1:] in ("s", "m", "h", "d"):
            return time.time() - parse_duration(text)
        given = datetime.fromisoformat(text.strip().upper())
        return given.replace(tzinfo=given.tzinfo or UTC).astimezone(UTC).timestamp()
    except (ValueError, OverflowError):
        problem = "write it like 2026-03-01, 2026-03-01T09:30:00Z, or 7d for seven days ago"
        raise typer.BadParameter(problem, param_hint=flag) from None


def timestamp(flag: str, text: str | None) -> str | None:
    return None if text is None else rfc3339(moment(flag, text))
