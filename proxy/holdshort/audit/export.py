"""The log for other tools: all of it or a part, as JSON Lines or as rows for a spreadsheet."""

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
    """Times are as events write them, which sorts as text. `until` is the first left out."""

    since: str | None = None
    until: str | None = None
    agent: str | None = None

    def admits(self, event: chain.Event) -> bool:
        time = str(event.get("time"))
        return (
            (self.since is None or time >= self.since)
            and (self.until is None or time < self.until)
            and (self.agent is None or event.get("agent") == self.agent)
        )


async def pages(store: Store, wanted: EventFilter) -> AsyncIterator[list[tuple[int, bytes]]]:
    """As `chain.lines`. A clock can step back, so a time is looked for in the whole log."""
    after, is_whole = 0, wanted == EventFilter()
    while page := await store.read(partial(chain.lines, after=after, limit=_PAGE)):
        yield page if is_whole else [each for each in page if wanted.admits(parsed(*each))]
        after = page[-1][0]


def parsed(seq: int, line: bytes) -> chain.Event:
    try:
        event = orjson.loads(line)
    except orjson.JSONDecodeError:
        event = None
    if not isinstance(event, dict):
        raise BrokenChain(seq, "it is not an event. Export with no options to see it")
    return event


def cells(event: chain.Event) -> list[str]:
    """A value for each of COLUMNS. What has no column of its own is in the last, as JSON."""
    rest, details = dict(event), event.get("details")
    if isinstance(details, dict):
        rest |= {name: details[name] for name in _FROM_DETAILS if name in details}
        rest["details"] = {name: details[name] for name in details if name not in _FROM_DETAILS}
    values = [rest.pop(name, None) for name in COLUMNS[:-1]]
    return [*map(_cell, values), _json(rest)]


def _cell(value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return _json(value)
    text = inert(value)
    # Some spreadsheets skip leading spaces, and some take a full-width sign for the plain one.
    start = unicodedata.normalize("NFKC", text.lstrip()[:1])
    return f"'{text}" if start.startswith(_FORMULA_STARTS) else text


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
