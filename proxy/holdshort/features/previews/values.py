"""Helpers that walk JSON values and format them for a preview's rows."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import orjson

MOST_ROWS = 50

type FieldPath = tuple[str | int, ...]

_NUMERAL = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d{1,18})?", re.ASCII)
# Fields whose digits are an identifier, not a quantity.
_NAMES_A_THING = re.compile(
    r"(?i:(?:^|[^a-z])(?:ids?|year|port|zip|code|number|phone|sku|version))$|[a-z](?:Ids?|Port)$"
)


def number_in(value: Any) -> Decimal | None:
    """The value as a number, or None. Forms, and many APIs, write numbers as text."""
    if isinstance(value, bool):
        return None
    if isinstance(value, int | float) or (isinstance(value, str) and _NUMERAL.fullmatch(value)):
        return Decimal(str(value))
    return None


def is_a_quantity(path: FieldPath) -> bool:
    name = next((step for step in path[::-1] if isinstance(step, str)), "")
    return not _NAMES_A_THING.search(name[-20:])


def written(value: Any, *, grouped: bool = False) -> str:
    if grouped and (number := number_in(value)) is not None:
        return f"{number:,}"
    return (value or '""') if isinstance(value, str) else orjson.dumps(value).decode()


def label(path: FieldPath) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:1000]}" for step in path)
    return "".join(steps).removeprefix(".") or "value"


def doubt(path: FieldPath, ambiguous: frozenset[str]) -> str | None:
    is_repeated = ambiguous.intersection(str(step).lower() for step in path)
    return "The request gives this more than once" if is_repeated else None


def has_parts(value: Any) -> bool:
    """Whether it reads better as rows than as one value."""
    if isinstance(value, list):
        return any(isinstance(each, dict) for each in value)
    return isinstance(value, dict) and bool(value)


def leaves(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    if has_parts(value):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, (*path, key))
    else:
        yield path, value


def scalars(value: Any) -> Iterator[Any]:
    """Every value inside it, and each list or object that is empty."""
    if isinstance(value, list | dict) and value:
        for each in value.values() if isinstance(value, dict) else value:
            yield from scalars(each)
    else:
        yield value


def left_out(count: int, things: str) -> str | None:
    return f"Not shown: {count:,} more {things}." if count > 0 else None


def sentences(*notes: str | None) -> str | None:
    return " ".join(filter(None, notes)) or None
