"""A kill while the store is slow to take it."""

import asyncio
import sqlite3
from contextlib import closing, contextmanager

import pytest

from holdshort.holds import kills
from holdshort.holds.kills import Scope
from holdshort.holds.model import State
from holdshort.store import sqlite
from holdshort.store.interface import StoreError
from tests.support.desk import Desk
from tests.support.waiting import PATIENCE


@pytest.fixture
async def desk(request, tmp_path, monkeypatch):
    """Its store waits for the lock as long as the test says, by default very long."""
    monkeypatch.setattr(sqlite, "_LOCK_SECONDS", getattr(request, "param", PATIENCE))
    desk = Desk(tmp_path)
    yield desk
    await desk.store.close()


@contextmanager
def locked(desk):
    with closing(sqlite3.connect(desk.folder / sqlite.FILE_NAME, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


async def kill_events(desk):
    return [event["type"] for event in await desk.events() if event["type"].startswith("kill.")]


async def test_a_kill_is_answered_before_the_store_gives_up_and_still_lands(desk):
    with locked(desk):
        report = await desk.switch.kill(Scope(), "operator")

        assert not report.recorded
        assert not desk.store.is_failing
        assert desk.switch.in_force == (report.kill,)

    await desk.node.backlog.flush()
    assert await desk.store.read(kills.in_force) == [report.kill]


@pytest.mark.parametrize("desk", [PATIENCE, 0], ids=["late", "refused"], indirect=True)
async def test_resuming_an_unrecorded_kill_first_revokes_its_approvals(desk):
    hold = await desk.ask()
    await desk.approve(hold)
    with locked(desk):
        assert not (await desk.switch.kill(Scope(), "operator")).recorded

    await desk.switch.resume(None, "operator", "Over.")

    assert await desk.state(hold) is State.REVOKED
    assert await kill_events(desk) == ["kill.set", "kill.lifted"]
    assert (desk.switch.in_force, await desk.store.read(kills.in_force)) == ((), [])


@pytest.mark.parametrize("desk", [0], indirect=True)
async def test_a_kill_is_recorded_although_its_caller_was_cancelled(desk):
    with locked(desk):
        killing = asyncio.create_task(desk.switch.kill(Scope(), "operator"))
        await asyncio.sleep(0)
        killing.cancel()
        with pytest.raises(StoreError):
            await desk.store.write(kills.in_force)

    await desk.node.backlog.flush()
    assert await kill_events(desk) == ["kill.set"]
