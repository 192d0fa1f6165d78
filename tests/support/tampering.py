"""What someone with write access to a store can do to it."""

import json
import sqlite3
from contextlib import closing, contextmanager

from holdshort.audit import chain


@contextmanager
def unguarded(folder):
    """The store, with its triggers gone."""
    with closing(sqlite3.connect(folder / "holdshort.db")) as db, db:
        for (name,) in db.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
        ).fetchall():
            db.execute(f"DROP TRIGGER {name}")
        yield db


def rehashed(events):
    """The same events, numbered and hashed afresh, so that they make a sound chain."""
    previous, rebuilt = chain.GENESIS, []
    for seq, event in enumerate(events, start=1):
        event = {name: event[name] for name in event if name not in ("hash", "details")}
        event |= {"seq": seq, "previous": previous}
        previous = chain.digest(event)
        rebuilt.append(event | {"hash": previous})
    return rebuilt


def edited(events, seq, **changes):
    changes = changes or {"actor": "somebody-else"}
    return [event | changes if event["seq"] == seq else event for event in events]


def rewrite(folder, change):
    """Put `change(events)` in place of the stored events, with a head to match."""
    with unguarded(folder) as db:
        rows = db.execute("SELECT event FROM audit ORDER BY seq")
        events = change([json.loads(text) for (text,) in rows])
        db.execute("DELETE FROM audit")
        for event in events:
            filed = [event.get(name) for name in ("seq", "type", "actor", "hold")]
            text = json.dumps(event, separators=(",", ":"))
            db.execute("INSERT INTO audit VALUES (?, ?, ?, ?, ?)", [*filed, text])
        db.execute("UPDATE chain SET id = :chain, seq = :seq, hash = :hash", events[-1])
