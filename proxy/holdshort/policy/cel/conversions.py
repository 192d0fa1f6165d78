"""Conversions that lose part of a value, as `int(5000.9)` does.

An origin may keep that part, drop it or round it. So the result is a range, given by its two ends,
and a comparison is sure only if it comes out the same over all of the range.
"""

import math
import re
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from holdshort.policy.cel.equality import number
from holdshort.policy.cel.errors import Unfit

_UNITS = {
    "getHours": timedelta(hours=1),
    "getMinutes": timedelta(minutes=1),
    "getSeconds": timedelta(seconds=1),
    "getMilliseconds": timedelta(milliseconds=1),
}
_KEEP_ORDER = frozenset("+ - * / int uint double dyn min max".split())
_MICROSECOND = timedelta(microseconds=1)
_OCTAL = re.compile(r"[+-]?0[0-7]+")
# The library reads "1h9d" as "1h", and keeps no time finer than a microsecond.
_WHOLE_DURATION = re.compile(r"[+-]?(?:0|(?:(?:\d+(?:\.\d*)?|\.\d+)(?:ns|us|µs|ms|s|m|h))+)")
_FINER = re.compile(r"ns|\.\d+[uµm]s|\.\d{6}0*[1-9]")


class Lossy(Unfit):
    def __init__(self) -> None:
        super().__init__("a conversion loses part of a value, such as its fraction")


def check_ranges(name: str, arguments: list[list[Any]]) -> None:
    """Raises Lossy unless the ends of these ranges give the ends of this call's result."""
    if not any(each[1:] for each in arguments):
        return
    # Such as getFullYear(): a time's range is too short to have another value inside it.
    if not (name in _KEEP_ORDER or name.startswith("get")) or arguments[2:]:
        raise Lossy
    if name == "/" and (divisor := arguments[1])[1:] and _spans_zero(*divisor):
        raise Lossy


def readings(name: str, given: list[Any], result: Any) -> list[Any]:
    """CEL's `result` of this call, and the furthest from it that an origin may read."""
    match name, given:
        case "int" | "uint", [float(value)]:
            return [math.floor(value), math.ceil(value)]
        case "int" | "uint", [str(text)] if _OCTAL.fullmatch(text):
            return [result, int(text, 8)]
        case "double", [str() | int() as value] if _is_rounded(value, result):
            return [math.nextafter(result, -math.inf), math.nextafter(result, math.inf)]
        case "duration" | "timestamp", [str(text)] if _FINER.search(text):
            return _around(result)
        case _, [timedelta() as span] if name in _UNITS:
            return [span // _UNITS[name], -(-span // _UNITS[name])]
    return [result]


def check_whole(name: str, given: list[Any]) -> None:
    """Raises Lossy if the library would convert only the start of the text."""
    match name, given:
        case "duration", [str(text)] if not _WHOLE_DURATION.fullmatch(text):
            raise Lossy


def _spans_zero(low: object, high: object) -> bool:
    return isinstance(low, int | float) and isinstance(high, int | float) and low <= 0 <= high


def _is_rounded(value: str | int, result: float) -> bool:
    if isinstance(value, int):
        return value != result
    return math.isfinite(result) and number(value) != Decimal(repr(result))


def _around(time: datetime | timedelta) -> list[Any]:
    try:
        return [time - _MICROSECOND, time + _MICROSECOND]
    except OverflowError:
        raise Lossy from None
