"""The functions that expressions may call, beyond CEL's own."""

from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import Any

from holdshort.base.text import clip

CEL_OWN = frozenset(
    "bytes contains double duration dyn endsWith getDate getDayOfMonth getDayOfWeek "
    "getDayOfYear getFullYear getHours getMilliseconds getMinutes getMonth getSeconds int "
    "matches size startsWith string timestamp type uint".split()
)

# ISO 4217's minor units, where they are not two.
_DECIMALS = {
    **dict.fromkeys(
        "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF".split(), 0
    ),
    **dict.fromkeys("BHD IQD JOD KWD LYD OMR TND".split(), 3),
    **dict.fromkeys("CLF UYW".split(), 4),
}
_BRIEF_ITEMS = 3
_BRIEF_CHARACTERS = 80


def money(minor_units: int | str, currency: str, decimals: int | None = None) -> str:
    code = currency.upper()
    if not (len(code) == 3 and code.isascii() and code.isalpha()) or type(minor_units) is bool:
        raise ValueError("not an amount of money")
    places = _DECIMALS.get(code, 2) if decimals is None else decimals
    # By way of text, so that 49.5 is an error and not 49.
    return f"{Decimal(int(str(minor_units))).scaleb(-places):,.{places}f} {code}"


def flag(value: object) -> bool:
    """True unless it is plainly false, since origins differ on what else counts as true."""
    return value is not None and str(value).lower() not in ("false", "0", "no", "off", "")


def brief(value: object) -> str:
    """Any value as a short piece of one line."""
    match value:
        case list():
            items = [brief(each) for each in value[:_BRIEF_ITEMS]]
        case dict():
            items = [f"{brief(key)}: {brief(value[key])}" for key in sorted(value)[:_BRIEF_ITEMS]]
        case bool():
            return str(value).lower()
        case None:
            return "null"
        case _:
            return clip(" ".join(str(value)[: 4 * _BRIEF_CHARACTERS].split()), _BRIEF_CHARACTERS)
    more = len(value) - _BRIEF_ITEMS
    return (", ".join(items) or "none") + (f" and {more:,} more" if more > 0 else "")


@cache
def available() -> dict[str, Callable[..., Any]]:
    from cel.stdlib import EXTENSIONS

    strings = {name: call for name, call in EXTENSIONS["strings"].items() if "." not in name}
    return {**EXTENSIONS["core"], **strings, "money": money, "flag": flag}
