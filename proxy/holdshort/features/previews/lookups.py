"""What a request acts on, as the origin names it: the pull request behind an opaque id, say."""

import hmac
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import orjson

from holdshort.core.holds.preview import Fact, PreviewRow, PreviewSection
from holdshort.features.previews import values
from holdshort.features.previews.origin_reader import ReadFailure, ReadResult
from holdshort.features.previews.redacting import PreviewRedactor
from holdshort.policy.cel.errors import Undecided
from holdshort.policy.cel.expression import Expression
from holdshort.policy.schema.previews import RESPONSE, Lookup
from holdshort.request.formats.encoding import Unreadable

KIND = "lookup"
TITLE = "What it acts on"
MOST = 5
"""Lookups for one request."""

_UNNAMED = ReadFailure("failed", "The origin's answer does not say what this acts on.")


@dataclass(frozen=True, slots=True)
class Found:
    name: str
    section: PreviewSection
    pinned: tuple[Fact, ...]


def found_in(
    answer: ReadResult | ReadFailure, lookup: Lookup, redactor: PreviewRedactor, key: bytes
) -> Found | ReadFailure:
    if isinstance(answer, ReadFailure):
        return answer
    try:
        response = redactor.value(answer.value)
    except Unreadable as error:
        return ReadFailure("failed", str(error))
    if (name := _name(lookup, response)) is None:
        return _UNNAMED
    shown = {
        label: redactor.line(values.written(value))
        for label, value in _evaluated({**lookup.rows, **lookup.pinned}, response)
    }
    raw = dict(_evaluated(lookup.pinned, answer.value))
    pinned = (Fact(label, shown.get(label), _seal(raw.get(label), key)) for label in lookup.pinned)
    rows = tuple(PreviewRow(label, value) for label, value in shown.items())
    return Found(name, PreviewSection(KIND, TITLE, rows=rows), tuple(pinned))


def _name(lookup: Lookup, response: Any) -> str | None:
    for template in lookup.name:
        with suppress(Undecided):
            return template.render(lambda each: each.evaluate({RESPONSE: response}))
    return None


def _evaluated(rows: Mapping[str, Expression], response: Any) -> Iterator[tuple[str, Any]]:
    """Without the rows that this answer has no value for."""
    for label, expression in rows.items():
        with suppress(Undecided):
            if (value := expression.evaluate({RESPONSE: response})) is not None:
                yield label, value


def _seal(value: Any, key: bytes) -> str:
    text = b"lookup " + orjson.dumps(value, default=str, option=orjson.OPT_SORT_KEYS)
    return hmac.new(key, text, "sha256").hexdigest()[:32]
