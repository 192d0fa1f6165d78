"""Takes named values out of JSON and forms. Every other byte stays, since parsers differ."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from json.decoder import WHITESPACE  # type: ignore[attr-defined]
from urllib.parse import unquote_plus

import re2

from holdshort.request.fingerprint.outline import Outline
from holdshort.request.scanning import Span

type Reducer = Callable[[str], Outline | None]
"""Maps a value to its outline, or to None if the whole value must be kept."""
type FieldPlan = Mapping[str, Reducer | FieldPlan]

_TOKEN = re2.compile(rb"[\w.:+/=,@|-]{1,128}")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)


def token(value: str) -> Outline | None:
    """Leaves a value out of the outline, if it has the shape of an id."""
    return () if value.isascii() and _TOKEN.fullmatch(value.encode()) else None


def members(text: str, at: int = 0) -> dict[str, Span]:
    """Where each value of the JSON object at `at` lies. Empty if it is none, or repeats a name."""
    found: list[tuple[str, Span]] = []
    try:
        at = _past(text, at, "{")
        while True:
            _past(text, at, '"')
            name, at = _DECODER.raw_decode(text, at)
            start = _past(text, at, ":")
            _, at = _DECODER.raw_decode(text, start)
            found.append((name, (start, at)))
            if text.startswith("}", _skip(text, at)):
                break
            at = _past(text, at, ",")
    except (ValueError, RecursionError):
        return {}
    return dict(found) if len({name.casefold() for name, _ in found}) == len(found) else {}


def json_outline(text: str, plan: FieldPlan, span: Span | None = None) -> Outline:
    """`text` has one character for each byte."""
    at, end = span or (0, len(text))
    pieces: list[Outline] = []
    for name, (start, stop) in members(text, at).items():
        reduced: Outline | None = None
        if isinstance(step := plan.get(name), Mapping):
            reduced = json_outline(text, step, (start, stop))
        elif step and isinstance(value := _DECODER.raw_decode(text, start)[0], str):
            reduced = step(value)
        if reduced is not None:
            pieces += [text[at:start], reduced]
            at = stop
    return (*pieces, text[at:end])


def with_sorted_lists(text: str, names: Collection[str]) -> str:
    """`text` is valid JSON. Each item keeps its bytes."""
    for name, (start, stop) in reversed(members(text).items()):
        if name in names and text[start] == "[":
            items, at = [], _skip(text, start + 1)
            while at < stop - 1:
                _, end = _DECODER.raw_decode(text, at)
                items.append(text[at:end])
                at = _skip(text, _skip(text, end) + 1)
            text = f"{text[:start]}[{','.join(sorted(items))}]{text[stop:]}"
    return text


def form_outline(text: str, plan: FieldPlan) -> Outline:
    pairs = [piece.partition("=") for piece in text.split("&")]
    counts = Counter(unquote_plus(name).casefold() for name, _, _ in pairs)

    def reduce(name: str, equals: str, value: str) -> Outline:
        step = plan.get(name) if counts[name.casefold()] == 1 else None
        if callable(step) and (reduced := step(unquote_plus(value))) is not None:
            return name, reduced
        return name + equals + value

    return tuple(reduce(*pair) for pair in pairs)


def _skip(text: str, at: int) -> int:
    return int(WHITESPACE.match(text, at).end())


def _past(text: str, at: int, mark: str) -> int:
    if not text.startswith(mark, at := _skip(text, at)):
        raise ValueError(f"expected {mark}")
    return _skip(text, at + 1)
