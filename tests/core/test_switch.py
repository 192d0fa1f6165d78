"""A kill while the store is slow to take it."""

import asyncio

import pytest

from holdshort.core.holds.model import State
from holdshort.core.kills import kills
from holdshort.core.kills.kills import KillScope
from holdshort.store import sqlite
from holdshort.store.interface import StoreError
from holdshort.store.postgresql import lock
from tests.support import stores
from tests.support.desk import Desk
from tests.support.waiting import PATIENCE


@pytest.fixture
async def desk(request, tmp_path, monkeypatch, store_kind):
    """Its store waits for the lock as long as the test says, by default very long."""
    seconds = getattr(request, "param", PATIENCE)
    monkeypatch.setattr(sqlite, "_LOCK_SECONDS", seconds)
    monkeypatch.setitem(lock.SETTINGS, "lock_timeout", f"{seconds or 0.001}s")
    desk = Desk(tmp_path)
    yield desk
    await desk.store.close()


async def kill_events(desk):
    return [event["type"] for event in await desk.events() if event["type"].startswith("kill.")]


async def test_a_kill_is_answered_before_the_store_gives_up_and_still_lands(desk):
    with stores.locked(desk.folder):
        report = await desk.switch.kill(KillScope(), "operator")

        assert not report.recorded
        assert not desk.store.is_failing
        assert desk.switch.in_force == (report.kill,)

    await desk.node.backlog.flush()
    assert await desk.store.read(kills.in_force) == [report.kill]


@pytest.mark.parametrize("desk", [PATIENCE, 0], ids=["late", "refused"], indirect=True)
async def test_resuming_an_unrecorded_kill_first_revokes_its_approvals(desk):
    hold = await desk.ask()
    await desk.approve(hold)
    with stores.locked(desk.folder):
        assert not (await desk.switch.kill(KillScope(), "operator")).recorded

    await desk.switch.resume(None, "operator", "Over.")

    assert await desk.state(hold) is State.REVOKED
    assert await kill_events(desk) == ["kill.set", "kill.lifted"]
    assert (desk.switch.in_force, await desk.store.read(kills.in_force)) == ((), [])


@pytest.mark.parametrize("desk", [0], indirect=True)
async def test_a_kill_is_recorded_although_its_caller_was_cancelled(desk):
    with stores.locked(desk.folder):
        killing = asyncio.create_task(desk.switch.kill(KillScope(), "operator"))
        await asyncio.sleep(0)
        killing.cancel()
        with pytest.raises(StoreError):
            await desk.store.write(kills.in_force)

    await desk.node.backlog.flush()
    assert await kill_events(desk) == ["kill.set"]


@pytest.mark.parametrize("desk", [0], indirect=True)
async def test_a_kill_given_again_is_in_force_although_the_first_was_lifted_unheard(desk):
    with stores.locked(desk.folder):
        first = (await desk.switch.kill(KillScope(), "operator")).kill
        assert (await desk.switch.kill(KillScope(), "operator")).kill == first
    # As when its commit had landed with no answer, and another node lifted it.
    await desk.write(kills.record, first)
    await desk.write(kills.lift, [first], "another", "Over.")

    report = await desk.switch.kill(KillScope(), "operator")

    assert await desk.store.read(kills.in_force) == [report.kill]
