"""Filters the log's events, and turns them into JSON Lines or rows of CSV."""

import json
import unicodedata
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import partial

import orjson

from holdshort.audit import chain
from holdshort.audit.verify import BrokenChain
from holdshort.base.text import inert
from holdshort.store.interface import Store

COLUMNS = tuple(
    """seq time type actor agent hold from to reason method host url summary claimed_reason
    tier effect rule policy digest reading_ms age_ms hash other""".split()
)

_PAGE = 500
_FROM_DETAILS = ("url", "summary", "claimed_reason")
_FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass(frozen=True, slots=True)
class EventFilter:
    """Times are RFC 3339 in UTC, so they compare as text. `until` is exclusive."""

    since: str | None = None
    until: str | None = None
    agent: str | None = None

    @property
    def is_empty(self) -> bool:
        return self == EventFilter()

    def matches(self, event: chain.Event) -> bool:
        time = str(event.get("time"))
        return (
            (self.since is None or time >= self.since)
            and (self.until is None or time < self.until)
            and (self.agent is None or event.get("agent") == self.agent)
        )


async def pages(store: Store, wanted: EventFilter) -> AsyncIterator[list[tuple[int, bytes]]]:
    """Pages of `chain.lines`. It always reads the whole log, since a clock can step back."""
    after = 0
    while page := await store.read(partial(chain.lines, after=after, limit=_PAGE)):
        yield page if wanted.is_empty else [each for each in page if wanted.matches(parsed(*each))]
        after = page[-1][0]


def parsed(seq: int, line: bytes) -> chain.Event:
    try:
        event = orjson.loads(line)
    except orjson.JSONDecodeError:
        event = None
    if not isinstance(event, dict):
        raise BrokenChain(seq, "it is not an event. Export with no options to see it")
    return event


def values(event: chain.Event) -> list[object]:
    """A value for each of COLUMNS. The last holds every field that has no column of its own."""
    rest, details = dict(event), event.get("details")
    if isinstance(details, dict):
        rest |= {name: details[name] for name in _FROM_DETAILS if name in details}
        rest["details"] = {name: details[name] for name in details if name not in _FROM_DETAILS}
    return [*(rest.pop(name, None) for name in COLUMNS[:-1]), rest]


def csv_row(event: chain.Event) -> list[str]:
    return [_csv_cell(value) for value in values(event)]


def _csv_cell(value: object) -> str:
    """Text that a spreadsheet will not run as a formula."""
    if value is None:
        return ""
    if not isinstance(value, str):
        return as_json(value)
    text = inert(value)
    # Some spreadsheets skip leading spaces, and some take a full-width sign for the plain one.
    start = unicodedata.normalize("NFKC", text.lstrip()[:1])
    return f"'{text}" if start.startswith(_FORMULA_STARTS) else text


def as_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
