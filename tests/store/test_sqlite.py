import asyncio
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from holdshort.audit import chain
from holdshort.store.backlog import Backlog
from holdshort.store.interface import StoreError
from holdshort.store.sqlite import FILE_NAME, SqliteStore


@pytest.fixture
async def store(tmp_path):
    store = SqliteStore.open(tmp_path)
    yield store
    await store.close()


def note(name):
    return lambda tx: chain.append(tx, name, "test")


async def noted(store):
    return [event["type"] for event in await store.read(lambda tx: chain.events(tx, limit=100))]


async def test_work_that_raises_changes_nothing_and_spares_its_batch(store):
    def half_done(tx):
        note("undone")(tx)
        raise LookupError

    jobs = [store.write(work) for work in (note("before"), half_done, note("after"))]
    results = await asyncio.gather(*jobs, return_exceptions=True)

    assert isinstance(results[1], LookupError)
    assert await noted(store) == ["before", "after"]


async def test_the_loop_runs_on_during_a_write_and_urgent_work_goes_first(store):
    entered, release = threading.Event(), threading.Event()
    slow = asyncio.create_task(store.write(lambda _: (entered.set(), release.wait())))
    await asyncio.to_thread(entered.wait)
    queued = asyncio.gather(store.write(note("routine")), store.write(note("urgent"), urgent=True))

    assert await noted(store) == []
    release.set()
    await asyncio.gather(slow, queued)

    assert await noted(store) == ["urgent", "routine"]


async def test_a_backlog_keeps_what_a_locked_store_refuses_and_writes_it_in_order(store, tmp_path):
    backlog = Backlog(store)
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as other:
        other.execute("BEGIN IMMEDIATE")
        await backlog.write(note("first"))
        await backlog.write(note("second"))
        assert (store.is_failing, len(backlog)) == (True, 2)

    await backlog.flush()

    assert await noted(store) == ["first", "second"]
    assert not store.is_failing


async def test_it_is_in_wal_mode_and_a_read_cannot_write(store):
    assert await store.read(lambda tx: tx.row("PRAGMA journal_mode")) == {"journal_mode": "wal"}
    with pytest.raises(StoreError):
        await store.read(note("sneaked"))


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


async def test_first_starts_can_meet(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        stores = list(pool.map(SqliteStore.open, [tmp_path] * 4))

    await asyncio.gather(*(store.write(note("here")) for store in stores))

    assert await noted(stores[0]) == ["here"] * 4
    await asyncio.gather(*(store.close() for store in stores))
