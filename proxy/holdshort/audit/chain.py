"""Appends events, and reads them back. docs/audit.md gives the format."""

import hashlib
import secrets
from collections.abc import Mapping
from typing import Any

import orjson

from holdshort.base.ids import new_id
from holdshort.base.units import rfc3339
from holdshort.store.interface import Row, Transaction

VERSION = 1
GENESIS = "0" * 64
SYSTEM = "holdshort"
"""The actor of an event that no person or agent caused, such as an expiry."""

type Event = dict[str, Any]


def append(
    tx: Transaction,
    type_: str,
    actor: str,
    *,
    details: Mapping[str, object] | None = None,
    **fields: object,
) -> None:
    """Add an event. `fields` stay for ever. `details` are stored apart, so they can be purged."""
    head = tx.row("SELECT * FROM chain")
    if head is None:
        head = {"id": new_id("c"), "seq": 0, "hash": GENESIS}
        tx.insert("chain", **head)
    seq = head["seq"] + 1
    event: Event = {name: value for name, value in fields.items() if value is not None}
    event |= {"version": VERSION, "chain": head["id"], "seq": seq, "previous": head["hash"]}
    event |= {"time": rfc3339(tx.now), "type": type_, "actor": actor}
    if details:
        # Salted, or a purged path could be guessed back from its digest.
        details = {**details, "salt": secrets.token_hex(16)}
        event["details_digest"] = digest(details)
    event["hash"] = digest(event)
    text = _canonical(event).decode()
    tx.insert("audit", seq=seq, type=type_, actor=actor, hold=event.get("hold"), event=text)
    if details:
        tx.insert("audit_details", seq=seq, written_at=tx.now, details=_canonical(details).decode())
    tx.execute("UPDATE chain SET seq = :seq, hash = :hash", seq=seq, hash=event["hash"])


def head(tx: Transaction) -> tuple[int, str]:
    """The last event's number and hash."""
    row = tx.row("SELECT seq, hash FROM chain")
    return (row["seq"], row["hash"]) if row else (0, GENESIS)


def events(tx: Transaction, *, after: int = 0, limit: int, hold: str | None = None) -> list[Event]:
    """Oldest first, each with its details unless they were purged."""
    return [orjson.loads(line) for _, line in lines(tx, after=after, limit=limit, hold=hold)]


def lines(
    tx: Transaction, *, after: int = 0, limit: int, hold: str | None = None
) -> list[tuple[int, bytes]]:
    """Each event's number and JSON text. Nothing is parsed, so a damaged one still comes out."""
    return [(row["seq"], line_of(row)) for row in rows(tx, after=after, limit=limit, hold=hold)]


def rows(tx: Transaction, *, after: int, limit: int, hold: str | None = None) -> list[Row]:
    return tx.rows(
        f"""SELECT seq, type, actor, hold, event, details
        FROM audit LEFT JOIN audit_details USING (seq)
        WHERE seq > :after {"AND hold = :hold" if hold else ""} ORDER BY seq LIMIT :limit""",
        after=after,
        limit=limit,
        hold=hold,
    )


def line_of(row: Row) -> bytes:
    event, details = str(row["event"]), row["details"]
    return (f'{event[:-1]},"details":{details}}}' if details else event).encode()


def digest(value: Mapping[str, object]) -> str:
    return hashlib.sha256(_canonical(value)).hexdigest()


def _canonical(value: Mapping[str, object]) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
