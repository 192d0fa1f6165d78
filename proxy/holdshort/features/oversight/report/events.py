"""What only the audit log knows."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import orjson

from holdshort.audit.chain import Event
from holdshort.base.units import rfc3339
from holdshort.features.oversight.report.listing import MOST_ROWS, Listing, first
from holdshort.store.interface import Transaction

_PAGE = 1000


@dataclass(frozen=True, slots=True)
class Denied:
    rule: str
    """Empty if the request never reached the policy."""
    agent: str
    requests: int


@dataclass(frozen=True, slots=True)
class PolicyChange:
    time: str
    version: str


def of_type(tx: Transaction, type_: str) -> Iterator[Event]:
    """Audit events of this type, oldest first. Damaged ones are skipped: verifying reports them."""
    query = "SELECT seq, event FROM audit WHERE type = :type AND seq > :after ORDER BY seq LIMIT :n"
    after = 0
    while rows := tx.rows(query, type=type_, after=after, n=_PAGE):
        after = rows[-1]["seq"]
        for row in rows:
            with suppress(orjson.JSONDecodeError):
                if isinstance(event := orjson.loads(row["event"]), dict):
                    yield event


def denials(tx: Transaction, since: float, until: float) -> Listing[Denied]:
    """Denials by rule and agent, commonest first. One event can stand for many requests."""
    start, end = rfc3339(since), rfc3339(until)
    counts: Counter[tuple[str, str]] = Counter()
    for event in of_type(tx, "request.denied"):
        if start <= str(event.get("time")) < end:
            count = event.get("count")
            key = str(event.get("rule") or ""), str(event.get("actor"))
            counts[key] += count if isinstance(count, int) else 1
    return first([Denied(*key, count) for key, count in counts.most_common()], MOST_ROWS)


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
