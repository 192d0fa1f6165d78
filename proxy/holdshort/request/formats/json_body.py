"""JSON and NDJSON."""

import json
import math
from itertools import accumulate
from typing import Any

import orjson

from holdshort.base.workers import pace
from holdshort.request.action import Fields
from holdshort.request.formats import limits
from holdshort.request.formats.ambiguity import AmbiguousObject, Pairs, collisions

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},\n'))
_STEP = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_LEAD = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"
_INVALID = Fields(problem="The body is not valid JSON.")


def looks_like_json(data: bytes) -> bool:
    """Whether it opens an object or an array, in any of JSON's encodings."""
    return data.lstrip(_LEAD)[:1] in (b"{", b"[")


def may_lead_to_json(data: bytes) -> bool:
    """Whether it is only padding that could precede JSON. No encoding has eight NULs in a row."""
    return not data.lstrip(_LEAD) and bytes(8) not in data


def read_json(data: bytes, *, lines: bool = False) -> Fields:
    """With `lines`, a list of the value on each line."""
    limits.check_size(len(data), limits.MAX_JSON_BYTES)
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        return _INVALID
    _check_structure(data if len(text) == len(data) else text.encode(), lines)
    reader = _Reader()
    try:
        if lines:
            value = [reader.decode(line) for line in text.split("\n") if line.strip()]
        else:
            value = reader.decode(text)
    except (ValueError, RecursionError):
        return _INVALID
    return Fields(value, frozenset(reader.ambiguous))


def _check_structure(data: bytes, lines: bool) -> None:
    """Applies the limits before any value is built."""
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    limits.check_count(marks.count(b'"') // 4, limits.MAX_VALUES, "values")
    outside_strings = b"".join(marks.split(b'"')[::2])
    count = len(outside_strings.translate(None, b"]}" if lines else b"]}\n"))
    limits.check_count(count, limits.MAX_VALUES, "values")
    # A valid text closes no more than it opens, and the parser stops where one does.
    brackets = outside_strings.translate(None, b",\n")[: 2 * count]
    limits.check_depth(max(accumulate(map(_STEP.__getitem__, brackets)), default=0))


class _Reader:
    def __init__(self) -> None:
        self.ambiguous: set[str] = set()
        self._plain_keys: set[tuple[str, ...]] = set()
        self._decoder = json.JSONDecoder(
            object_pairs_hook=self._object,
            parse_int=_integer,
            parse_float=_finite,
            parse_constant=_finite,
            strict=False,
        )

    def decode(self, text: str) -> Any:
        value = self._decoder.decode(text)
        if "\\ud" in text or "\\uD" in text:
            try:
                orjson.dumps(value)
            except TypeError:
                return self._mended(value)
        return value

    def _object(self, pairs: Pairs) -> dict[str, Any]:
        pace()
        value = dict(pairs)
        if len(value) == len(pairs):
            keys = tuple(value)
            if keys in self._plain_keys or len(set(map(str.casefold, keys))) == len(keys):
                self._plain_keys.add(keys)
                return value
        pairs = [(_mend(key), self._mended(item, deep=False)) for key, item in pairs]
        self.ambiguous |= collisions([key for key, _ in pairs])
        return AmbiguousObject(dict(pairs), pairs)

    def _mended(self, value: Any, *, deep: bool = True) -> Any:
        """With U+FFFD for each lone surrogate, which clients send when they cut text short."""
        if isinstance(value, str):
            return _mend(value)
        if deep and isinstance(value, list):
            return [self._mended(item) for item in value]
        if deep and isinstance(value, dict):
            pairs = value.pairs if isinstance(value, AmbiguousObject) else value.items()
            return self._object([(_mend(key), self._mended(item)) for key, item in pairs])
        return value


def _mend(text: str) -> str:
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _integer(text: str) -> int | float:
    """Conditions have 64-bit integers."""
    if len(text) <= 20 and -(1 << 63) <= (number := int(text)) < 1 << 63:
        return number
    return _finite(text)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError("not a finite number")
    return number
