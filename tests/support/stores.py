"""Which store a test runs on. Every data folder gets a database of its own on PostgreSQL.

HOLDSHORT_TEST_STORE=postgresql puts every test there. Otherwise those that use the fixture
`store_kind` run on both, and the rest on SQLite.
"""

import os
import time
from contextlib import contextmanager
from pathlib import Path

from holdshort.store.sqlite import SqliteStore
from tests.support import postgres

BOTH = ("sqlite", "postgresql")
CHOSEN = os.environ.get("HOLDSHORT_TEST_STORE")
assert CHOSEN in (None, *BOTH), f"HOLDSHORT_TEST_STORE must be one of {BOTH}"
KINDS = (CHOSEN,) if CHOSEN else BOTH

kind = KINDS[0]
_urls, _assigned = {}, {}


@contextmanager
def using(wanted):
    """Stores made meanwhile are of this kind, and are dropped at the end."""
    global kind
    before, known, kind = kind, set(_urls), wanted
    try:
        yield
    finally:
        kind = before
        for folder in set(_urls) - known:
            if url := _urls.pop(folder):
                postgres.drop_database(url)


def url_for(folder):
    """The URL of this folder's store, or None for SQLite. The first call decides."""
    if Path(folder) not in _urls and Path(folder) not in _assigned:
        _urls[Path(folder)] = postgres.fresh_database() if kind == "postgresql" else None
    return known_url(folder)


def assign(folder, url):
    """Make a database that the test owns this folder's store."""
    _assigned[Path(folder)] = url
    return url


def known_url(folder):
    return _assigned.get(Path(folder)) or _urls.get(Path(folder))


def open_in(folder, *, clock=None):
    if url := url_for(folder):
        return open_at(url, clock=clock)
    return SqliteStore.open(folder, clock=clock or time.time)


def open_at(url, **options):
    from holdshort.store.postgresql.store import PostgresStore

    return PostgresStore.open(url, **options)
