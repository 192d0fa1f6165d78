"""A store with a year of ended holds in it."""

import asyncio

from holdshort.base.files import prepare_data_dir
from holdshort.store.sqlite import SqliteStore, exclusively
from tests.bench import vigilance


def make(folder):
    prepare_data_dir(folder)
    asyncio.run(SqliteStore.open(folder).close())
    with exclusively(folder) as (tx, _):
        tx.execute("PRAGMA cache_size = -400000")
        # An index is built far sooner whole than row by row.
        indexes = tx.rows(
            """SELECT name, sql FROM sqlite_master
            WHERE type = 'index' AND tbl_name IN ('holds', 'decisions') AND sql IS NOT NULL"""
        )
        for index in indexes:
            tx.execute(f"DROP INDEX {index['name']}")
        vigilance.fill(tx)
        # The last month's still count against the room for what is kept.
        tx.execute(
            "UPDATE holds SET size = 1000, changed_at = created_at WHERE created_at > :since",
            since=tx.now - 29 * vigilance.DAY,
        )
        for index in indexes:
            tx.execute(index["sql"])
