"""What is particular to SQLite's file."""

import sqlite3
from contextlib import closing

import pytest

from holdshort.store.interface import StoreError
from holdshort.store.sqlite import FILE_NAME, SqliteStore


async def test_it_is_in_wal_mode(tmp_path):
    store = SqliteStore.open(tmp_path)
    assert await store.read(lambda tx: tx.row("PRAGMA journal_mode")) == {"journal_mode": "wal"}
    await store.close()


def test_a_newer_schema_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as newer:
        newer.execute("PRAGMA user_version = 999")

    with pytest.raises(StoreError, match="Upgrade Holdshort"):
        SqliteStore.open(tmp_path)


def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    (tmp_path / FILE_NAME).write_text("notes\n" * 100)

    with pytest.raises(StoreError, match="not a database"):
        SqliteStore.open(tmp_path)

    assert (tmp_path / FILE_NAME).read_text() == "notes\n" * 100
