import os
import shutil
import sqlite3
from contextlib import closing

import psycopg
import pytest

from holdshort.core.holds import sending
from holdshort.features.grants import standing
from holdshort.features.restore.guard import RestoreGuard
from holdshort.features.restore.restores import Moved
from holdshort.store.sqlite import FILE_NAME
from tests.support import postgres, stores
from tests.support.desk import APPROVER, order
from tests.support.granting import leaves
from tests.support.product import cli
from tests.support.sidecar import LiveDesk


def copy(folder, url):
    return cli("store", "copy", "--data-dir", folder, "--store", url)


def node(folder, url=None):
    desk = LiveDesk(folder, url)
    desk.work_through(RestoreGuard(desk.store, folder))
    return desk


async def is_sent_from(folder, url=None):
    desk = node(folder, url)
    try:
        return await leaves(desk, order())
    finally:
        await desk.store.close()


def events_in(url):
    with psycopg.connect(url) as connection:
        return connection.execute("SELECT count(*) FROM audit").fetchone()[0]


@pytest.fixture
async def source(tmp_path):
    """A stopped store with an approval, a grant, and text and bytes that need care."""
    (folder := tmp_path / "data").mkdir()
    with stores.using("sqlite"):
        desk = node(folder)
        await desk.approve(await desk.ask(), reason="Tab\t, \\N, \0, \uffff and 🙂.")
        await desk.approve(await desk.ask(big := order(os.urandom(80_000))), reason="All is well.")
        visit, met = await desk.arrive(big)
        await desk.write(sending.mark_sent, visit.id, 200)
        await desk.write(sending.keep_answer, met.hold.id, bytes(range(256)))
        terms = {"agent": "other", "rule": "default", "host": "a.test", "duration": 60, "count": 1}
        await desk.write(standing.give, APPROVER, desk.policy, **terms)
        await desk.store.close()
        yield folder


async def test_every_row_arrives_and_only_the_copy_can_send(source):
    url = postgres.fresh_database(migrated=False)
    done = copy(source, url)
    assert (done.returncode, done.stdout[:18]) == (0, "Copied 2 holds and"), done.stderr

    store = stores.open_at(url)
    with closing(sqlite3.connect(source / FILE_NAME)) as old:
        old.row_factory = sqlite3.Row
        tables = {
            row[0] for row in old.execute("SELECT name FROM sqlite_schema WHERE type='table'")
        }
        for table in tables - {"whereabouts", "chain"}:
            rows = await store.read(lambda tx, table=table: tx.rows(f"SELECT * FROM {table}"))
            kept = [row for row in rows if row.get("type") != "store.copied"]
            assert kept == [dict(row) for row in old.execute(f"SELECT * FROM {table}")], table
    await store.close()

    with pytest.raises(Moved):
        await is_sent_from(source)
    assert [await is_sent_from(source, url) for _ in range(2)] == [True, False]
    assert cli("audit", "replay", "--store", url).returncode == 0

    stores.assign(source, None)
    assert "Revoked 1 approval and 1 grant" in cli("store", "restored", "--data-dir", source).stdout
    assert not await is_sent_from(source)
    postgres.drop_database(url)


@pytest.mark.parametrize("which", ["the source again", "its backup"])
async def test_a_second_copy_carries_no_approval(source, database, tmp_path, which):
    shutil.copytree(source, backup := tmp_path / "backup")
    first = postgres.fresh_database()
    assert copy(source, first).returncode == 0
    postgres.drop_database(first)
    folder = backup if which == "its backup" else source

    assert "Revoked 1 approval" in copy(folder, database).stdout
    assert not await is_sent_from(folder, database)


async def test_a_broken_chain_copies_nothing_and_leaves_the_source_in_use(source, database):
    with closing(sqlite3.connect(source / FILE_NAME)) as db:
        db.executescript(
            """DROP TRIGGER audit_no_update;
            UPDATE audit SET event = replace(event, 'approver', 'somebody') WHERE seq = 2"""
        )
    done = copy(source, database)
    assert done.returncode == 1
    assert "broken at event 2" in done.stderr
    assert "Nothing was copied" in done.stderr
    assert events_in(database) == 0
    assert await is_sent_from(source)


async def test_a_database_that_is_not_empty_is_refused(source, database):
    assert cli("token", "create", "sre", "--role", "admin", "--store", database).returncode == 0
    done = copy(source, database)
    assert (done.returncode, "not empty" in done.stderr, events_in(database)) == (1, True, 1)
    assert await is_sent_from(source)


def test_a_folder_with_no_store_is_refused(tmp_path, database):
    assert "There is no store" in copy(tmp_path, database).stderr
