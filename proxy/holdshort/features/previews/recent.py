"""What an agent has been doing, from the audit log."""

from dataclasses import dataclass

import orjson

from holdshort.core.holds import records
from holdshort.store.interface import Transaction

LISTED = 10


@dataclass(frozen=True, slots=True)
class RecentAction:
    time: str
    """In RFC 3339."""
    outcome: str
    """A hold's state as it is now, or `passed`, `shadowed` or `denied`."""
    method: str
    host: str
    summary: str | None
    hold: str | None
    answer_status: int | None


def beside(tx: Transaction, hold_id: str) -> tuple[RecentAction, ...]:
    """The latest holds, passed writes and denials of this hold's agent, newest first."""
    # The list of types is that of the index audit_by_agent. A canary is listed until it ends.
    rows = tx.rows(
        """SELECT event, details, state, answer_status FROM audit
        LEFT JOIN audit_details ON audit_details.seq = audit.seq
        LEFT JOIN holds ON holds.id = audit.hold
        LEFT JOIN canaries ON canaries.hold = audit.hold
        WHERE actor = :agent AND canaries.outcome IS NULL
        AND type IN ('hold.opened', 'request.passed', 'request.shadowed', 'request.denied')
        AND (audit.hold IS NULL OR audit.hold <> :hold) ORDER BY audit.seq DESC LIMIT :limit""",
        agent=records.load(tx, hold_id).agent,
        hold=hold_id,
        limit=5 * LISTED,
    )
    actions = []
    for row in rows:
        event, details = orjson.loads(row["event"]), orjson.loads(row["details"] or "{}")
        # Skip events with no request: counts of refusals, questions and described actions.
        if not event.get("method"):
            continue
        outcome = row["state"] or event["type"].removeprefix("request.")
        summary = details.get("summary") or (
            f"{event['method']} {details['url']}" if details else None
        )
        actions.append(
            RecentAction(
                event["time"],
                outcome,
                event["method"],
                event["host"],
                summary,
                event.get("hold"),
                row["answer_status"],
            )
        )
    return tuple(actions[:LISTED])
