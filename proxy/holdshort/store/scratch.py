"""A throwaway database on disk, for sorting and matching more than memory should hold."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from holdshort.base.errors import HoldshortError


@contextmanager
def scratch(schema: str) -> Iterator[sqlite3.Connection]:
    try:
        # With no name, SQLite keeps a few megabytes in memory and the rest in an unlinked file.
        with closing(sqlite3.connect("")) as db:
            db.executescript(f"PRAGMA journal_mode = OFF; {schema}")
            yield db
    except sqlite3.OperationalError as error:
        raise HoldshortError(
            f"Cannot use a temporary file: {error}. Set TMPDIR to a folder with room."
        ) from error
