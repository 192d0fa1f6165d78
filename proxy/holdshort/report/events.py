"""What only the audit log knows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import orjson

from holdshort.audit.chain import Event
from holdshort.base.units import rfc3339
from holdshort.report.listing import MOST_ROWS, Listing, first
from holdshort.store.interface import Transaction


@dataclass(frozen=True, slots=True)
class PolicyChange:
    time: str
    version: str


def of_type(tx: Transaction, type_: str) -> Iterator[Event]:
    """Oldest first. A damaged event is skipped: the chain's status tells of it."""
    for row in tx.rows("SELECT event FROM audit WHERE type = :type ORDER BY seq", type=type_):
        with suppress(orjson.JSONDecodeError):
            if isinstance(event := orjson.loads(row["event"]), dict):
                yield event


def policy_changes(tx: Transaction, since: float, until: float) -> Listing[PolicyChange]:
    """Latest first, back to the one in force when the period began."""
    start, end = rfc3339(since), rfc3339(until)
    changes = [
        PolicyChange(str(event.get("time")), str(event.get("policy")))
        for event in of_type(tx, "policy.loaded")
    ]
    before = [change for change in changes if change.time < start]
    within = [change for change in changes if start <= change.time < end]
    return first([*before[-1:], *within][::-1], MOST_ROWS)
