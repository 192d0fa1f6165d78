"""Exports holds, decisions and events as a SQLite file, for `sqlite3` or Datasette.

Holds get only the columns in which a canary that has not ended looks like any other hold. They get
no headers or bodies, which the audit log does not have either.
"""

import os
import sqlite3
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlite_utils import Database

from holdshort.audit import chain, export
from holdshort.audit.export import EventFilter
from holdshort.audit.verify import Progress
from holdshort.base.errors import HoldshortError
from holdshort.base.files import sync_folder
from holdshort.base.text import inert
from holdshort.base.units import rfc3339
from holdshort.store.interface import Row, Store, Transaction

_PAGE = 500
# FROM and TO are words of SQL, so a query would have to quote them.
_RENAMED = {"from": "from_state", "to": "to_state"}
_EVENT_COLUMNS = [_RENAMED.get(name, name) for name in export.COLUMNS]
_COLUMNS = {
    "holds": """id created_at changed_at state cause kind raised_by agent method host url summary
        claimed_reason tier effect rule digest earlier grant_id answer_status canary""".split(),
    "decisions": """seq hold decided_at person group_names verdict reason reading_ms policy
        digest batch batch_size""".split(),
    "events": _EVENT_COLUMNS,
}
_INTEGERS = {"seq", "tier", "answer_status", "reading_ms", "age_ms", "batch_size"}
_SEARCHED = {
    "holds": ["agent", "host", "url", "summary", "claimed_reason", "cause"],
    "decisions": ["person", "reason"],
    "events": ["actor", "agent", "host", "url", "summary", "claimed_reason", "reason"],
}
# A canary's `outcome` is null until it ends.
_HOLDS = """SELECT holds.*, url, summary, claimed_reason, outcome AS canary FROM holds
    LEFT JOIN descriptions ON descriptions.hold = holds.id
    LEFT JOIN canaries ON canaries.hold = holds.id
    WHERE seq > :after ORDER BY seq LIMIT :limit"""
_DECISIONS = "SELECT * FROM decisions WHERE seq > :after ORDER BY seq LIMIT :limit"


async def write(
    store: Store, wanted: EventFilter, file: Path, progress: Progress
) -> dict[str, int]:
    """Returns the number of rows in each table. `file` must not exist yet."""
    stop = threading.Event()

    # In one read, so that the three tables agree even while Holdshort runs.
    def fill(tx: Transaction) -> dict[str, int]:
        total = chain.head(tx)[0]

        def advance(seq: int) -> None:
            if stop.is_set():
                raise HoldshortError("The export was interrupted.")
            progress(seq, total)

        with _new_database(file) as db:
            _create_tables(db)
            _copy(tx, db, wanted, advance)
            for name, columns in _SEARCHED.items():
                db.table(name).enable_fts(columns)
                advance(total)
            return {name: db.table(name).count for name in _COLUMNS}

    try:
        return await store.read(fill)
    finally:
        stop.set()  # Ctrl-C cancels this task, but not the store's thread


@contextmanager
def _new_database(file: Path) -> Iterator[Database]:
    """Builds it under another name, so that `file` appears only when it is complete."""
    try:
        with tempfile.NamedTemporaryFile(
            dir=file.parent, prefix=".holdshort-export-", delete_on_close=False
        ) as draft:
            with closing(sqlite3.connect(draft.name)) as connection:
                connection.executescript("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF")
                yield Database(connection, execute_plugins=False)
            os.fsync(draft.fileno())
            file.touch(mode=0o600, exist_ok=False)  # fails if a file has appeared meanwhile
            Path(draft.name).replace(file)
        sync_folder(file.parent)
    except OSError as error:
        raise HoldshortError(f"Cannot write {file}: {error.strerror}.") from error
    except sqlite3.Error as error:
        raise HoldshortError(f"Cannot export to {file}: {error}.") from error


def _create_tables(db: Database) -> None:
    for name, columns in _COLUMNS.items():
        types = {column: int if column in _INTEGERS else str for column in columns}
        keys = [("hold", "holds", "id")] if "hold" in columns else []
        db.table(name).create(types, pk=columns[0], foreign_keys=keys)
    db.index_foreign_keys()


def _copy(
    tx: Transaction, db: Database, wanted: EventFilter, advance: Callable[[int], None]
) -> None:
    """A filter chooses events. Each hold that they name comes too, with all of its decisions."""
    seq = 0
    while page := chain.lines(tx, after=seq, limit=_PAGE):
        events = (export.parsed(*each) for each in page)
        rows = (export.values(event) for event in events if wanted.matches(event))
        db.table("events").insert_all(
            dict(zip(_EVENT_COLUMNS, map(_cell, row), strict=True)) for row in rows
        )
        advance(seq := page[-1][0])

    def is_wanted(hold_id: str) -> bool:
        return wanted.is_empty or bool(db.table("events").count_where("hold = ?", [hold_id]))

    for name, sql, hold in (("holds", _HOLDS, "id"), ("decisions", _DECISIONS, "hold")):
        after = 0
        while found := tx.rows(sql, after=after, limit=_PAGE):
            db.table(name).insert_all([_row(name, row) for row in found if is_wanted(row[hold])])
            after = found[-1]["seq"]
            advance(seq)


def _row(table: str, stored: Row) -> dict[str, str | None]:
    return {
        name: rfc3339(stored[name]) if name.endswith("_at") else _cell(stored[name])
        for name in _COLUMNS[table]
    }


def _cell(value: object) -> str | None:
    """Always text: SQLite turns it into a number where the column is an integer."""
    if value is None or value == "":
        return None
    # `sqlite3` prints text as it is, so an agent's control characters would reach the terminal.
    return inert(value, keep="\n\t") if isinstance(value, str) else export.as_json(value)
