"""Reads audit events of one type, and survives a damaged one: verifying reports those."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

import orjson

from holdshort.audit.chain import Event
from holdshort.store.interface import Transaction

_PAGE = 1000


def of_type(tx: Transaction, type_: str) -> Iterator[Event]:
    """Oldest first."""
    query = "SELECT seq, event FROM audit WHERE type = :type AND seq > :after ORDER BY seq LIMIT :n"
    after = 0
    while rows := tx.rows(query, type=type_, after=after, n=_PAGE):
        after = rows[-1]["seq"]
        for row in rows:
            with suppress(orjson.JSONDecodeError):
                if isinstance(event := orjson.loads(row["event"]), dict):
                    yield event


def time_of(event: Event) -> float | None:
    try:
        return datetime.fromisoformat(str(event.get("time"))).timestamp()
    except ValueError:
        return None
