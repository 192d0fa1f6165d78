"""Whether two single values are equal, to every origin.

In CEL, `"true" == true` is simply false. But a form has only text, and many origins convert what
JSON gives them, so values that could be converted to each other are not surely unequal.
"""

import math
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Self

from holdshort.policy.cel.errors import Undecided, WrongType
from holdshort.policy.patterns.path_readings import fold

_OTHER_SPELLING = "a value may be another spelling of the one that it looks for"

_TYPE_NAMES = {
    bool: "bool",
    int: "int",
    float: "double",
    str: "string",
    bytes: "bytes",
    list: "list",
    dict: "map",
    type(None): "null_type",
    datetime: "google.protobuf.Timestamp",
    timedelta: "google.protobuf.Duration",
}
TYPE_WORDS = {
    "string": "text",
    "int": "a number",
    "double": "a number",
    "bool": "true or false",
    "list": "a list",
    "map": "a map",
    "null_type": "null",
    "type": "a type",
    "bytes": "bytes",
    "google.protobuf.Timestamp": "a timestamp",
    "google.protobuf.Duration": "a duration",
}
_UNNAMED = "a value"
_SPELLINGS = {
    "true": frozenset("true t 1 yes y on".split()),
    "false": frozenset("false f 0 no n off".split()),
}
_LONGEST_NUMBER = 100
_EMPTY: tuple[object, ...] = (0, "", [], {})


class Caseless(str):
    """Text whose letter case an origin may ignore: a path, or the name of a field or a tool."""

    __slots__ = ()


class Type(str):
    """What `type()` gives."""

    convertible: frozenset[str] = frozenset()
    """The other types that an origin could convert the value to."""

    @classmethod
    def of(cls, value: object) -> Self:
        found = cls(type_name(value))
        if isinstance(value, int | float) or (isinstance(value, str) and _is_convertible(value)):
            found.convertible = frozenset({"bool", "int", "double", "string"})
        return found


TYPES = {
    name: Type(name) for name in "bool bytes double int list map null_type string type uint".split()
}


def type_name(value: object) -> str:
    if isinstance(value, Type):
        return "type"
    return next(name for kind, name in _TYPE_NAMES.items() if isinstance(value, kind))


def in_words(value: object) -> str:
    """Its type, as in "a number"."""
    return TYPE_WORDS[type_name(value)] if isinstance(value, tuple(_TYPE_NAMES)) else _UNNAMED


def mismatch(left: object, right: object) -> WrongType:
    # In one order, as `a > b` is evaluated as `b < a`.
    order = [*TYPE_WORDS.values(), _UNNAMED]
    one, other = sorted((in_words(left), in_words(right)), key=order.index)
    if one == other:
        return WrongType(f"it compares {one} that has no order")
    return WrongType(f"it compares {one} with {other}")


def equal(left: object, right: object, *, strict: bool) -> bool:
    """Raises Undecided. With `strict`, so does every comparison of text, a number and a boolean."""
    if isinstance(left, Type) and isinstance(right, Type):
        if left != right and (left in right.convertible or right in left.convertible):
            raise Undecided("it asks for the type of a field that an origin may convert")
        return left == right
    if isinstance(left, str) and isinstance(right, str):
        return _equal_texts(left, right)
    if left is None or right is None:
        # Typed origins read null as false, zero or empty.
        if left in _EMPTY or right in _EMPTY:
            raise mismatch(left, right)
        return left is right
    if type(left) is type(right) or {type(left), type(right)} == {int, float}:
        return left == right
    if not strict and (_cannot_become(left, right) or _cannot_become(right, left)):
        return False
    raise mismatch(left, right)


def differ_in_case(left: Any, right: Any) -> bool:
    """Whether they are texts that only an origin which ignores letter case takes as equal."""
    if Caseless not in (type(left), type(right)):
        return False
    are_texts = isinstance(left, str) and isinstance(right, str)
    return are_texts and left != right and fold(left) == fold(right)


def number(text: str) -> Decimal | None:
    """What a lenient origin would read it as: `007`, `7.0` and ` 7` are all 7."""
    if text.rstrip().removesuffix(".")[-1:].isdigit():
        with suppress(ArithmeticError):
            return found if (found := Decimal(text)).is_finite() else None
    return None


def _equal_texts(left: str, right: str) -> bool:
    if left == right:
        return True
    if (
        (left in _SPELLINGS and right.strip().lower() in _SPELLINGS[left])
        or (right in _SPELLINGS and left.strip().lower() in _SPELLINGS[right])
        or ((value := number(right)) is not None and value == number(left))
    ):
        raise Undecided(_OTHER_SPELLING)
    return False


def _cannot_become(value: object, target: object) -> bool:
    """Whether no origin converts `value` to the boolean or the number `target`."""
    if isinstance(target, bool):
        # Origins agree on little else: "no" is true to some, and "yes" is false to others.
        return str(value).lower() in (("false", "0") if target else ("true", "1"))
    if not (isinstance(value, str) and isinstance(target, int | float)) or math.isnan(target):
        return False
    if not any(map(str.isdigit, value)):
        return target not in (0, 1)  # which a word may be read as
    # Only a plain number: "7up" is 7 to some origins, and "010" is 8.
    found = number(value[:_LONGEST_NUMBER])
    if found is None or str(found) != value or "E" in value:
        return False
    # Some round it, or drop its fraction.
    return abs(found - Decimal(str(target))) >= (1 if target % 1 == 0 else Decimal("0.01"))


def _is_convertible(text: str) -> bool:
    return number(text) is not None or any(text.lower() in each for each in _SPELLINGS.values())
