"""Figures as people read them."""

NOTHING = "\N{EN DASH}"


def percent(share: float) -> str:
    """Never rounded to 0% or 100%, which mean never and always."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{round(share * 100, 0 if 0.2 <= share <= 0.99 else 1):g}%"


def duration(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= size:
            return f"{number(seconds / size)} {unit}"
    return "<0.1 s" if seconds < 0.1 else f"{number(seconds)} s"


def number(value: float) -> str:
    return f"{round(value, 1):g}" if value < 10 else f"{value:,.0f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
