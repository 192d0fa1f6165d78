"""What the lenses share."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

from holdshort.base.text import clip, inert
from holdshort.request.action import MAX_ACTIONS, Action, Fields
from holdshort.request.effect import Effect
from holdshort.request.formats.form import read_form
from holdshort.request.formats.limits import MAX_FIELDS, check_count
from holdshort.request.parsed import Parsed, query_bytes

_LONGEST_NAME = 80


def doubtful(why: str, operation: str | None = None) -> Action:
    """An action that could not be read for sure, and so counts as a write."""
    return Action(operation=operation, effect=Effect.WRITE, doubt=why)


def unproved(actions: Iterable[Action]) -> list[Action]:
    """Drops the READ effect, for an HTTP method that the protocol does not use."""
    return [replace(each, effect=None) if each.effect is Effect.READ else each for each in actions]


def bounded(actions: Iterable[Action]) -> list[Action]:
    taken = list(islice(actions, MAX_ACTIONS + 1))
    check_count(len(taken), MAX_ACTIONS, "actions")
    return taken


def shown(name: str) -> str:
    """A name from the agent, escaped and shortened for a summary."""
    return clip(inert(name[: _LONGEST_NAME + 1]), _LONGEST_NAME)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


class QueryNames:
    """A quick test for these names, so that most queries need not be parsed."""

    def __init__(self, *names: str) -> None:
        # An escape could spell any name, and brackets could nest past the limit.
        self._hint = re.compile("|".join(map(re.escape, ("%", "[", *names))))

    def may_be_in(self, parsed: Parsed) -> bool:
        """False only if the query is readable, and no reading of it has one of the names."""
        query = parsed.request.query
        is_plain = len(query) < MAX_FIELDS and query.isascii()
        return not is_plain or self._hint.search(query.lower()) is not None


def whole_query(parsed: Parsed) -> Fields:
    """The query, or Unreadable where `parsed.query` would be empty for being past a limit."""
    query = parsed.query
    return read_form(query_bytes(parsed.request)) if query.problem else query
