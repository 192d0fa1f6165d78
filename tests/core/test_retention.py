"""Records are kept for their 30 days, whatever the clock does."""

import pytest

from holdshort.core.holds import queries
from holdshort.store import dialects, schema
from tests.support import stores
from tests.support.desk import order

DAY = 86_400
KEPT, PURGED = (True, True), (False, False)


async def ended_hold(desk):
    hold = await desk.ask(order(f"at={desk.now}".encode()))
    await desk.reject(hold)
    return hold


async def what_is_kept(desk, hold):
    """Whether its request is, and whether its events' details are."""
    events = [each for each in await desk.events() if each.get("hold") == hold.id]
    description = (await desk.write(queries.get, hold.id)).description
    return description is not None, any("details" in each for each in events)


async def restart(desk):
    await desk.store.close()
    desk.store = stores.open_in(desk.folder, clock=lambda: desk.now)


async def test_each_record_is_purged_after_its_own_30_days(desk):
    first = await ended_hold(desk)
    await desk.run_for(days=10)
    second = await ended_hold(desk)

    await desk.run_for(days=19)
    assert await what_is_kept(desk, first) == KEPT
    await desk.run_for(days=1)
    assert [await what_is_kept(desk, each) for each in (first, second)] == [PURGED, KEPT]
    await desk.run_for(days=11)
    assert await what_is_kept(desk, second) == PURGED


@pytest.mark.parametrize("is_at_start", [False, True])
@pytest.mark.parametrize("days", [40, 4000])
async def test_a_clock_that_is_ahead_and_stays_so_purges_nothing_fresh(desk, days, is_at_start):
    hold = await ended_hold(desk)
    await desk.run_for(days=1)

    desk.now += days * DAY
    if is_at_start:
        await restart(desk)
    await desk.run_for(days=25)

    assert await what_is_kept(desk, hold) == KEPT
    await desk.run_for(days=4)
    assert await what_is_kept(desk, hold) == PURGED


async def test_a_clock_that_keeps_jumping_and_coming_back_adds_no_age(desk):
    hold = await ended_hold(desk)

    for days in [0] + [40, -40] * 12:
        desk.now += days * DAY
        await desk.run_for(days=0)

    assert await what_is_kept(desk, hold) == KEPT


@pytest.mark.parametrize("days", [-4000, 4000])
async def test_what_a_wrong_clock_stamped_is_kept_as_long_as_the_rest(desk, days):
    await desk.run_for(days=31)
    desk.now += days * DAY
    hold = await ended_hold(desk)
    await desk.run_for(days=0)

    desk.now -= days * DAY
    await desk.run_for(days=26)

    assert await what_is_kept(desk, hold) == KEPT
    await desk.run_for(days=7)
    assert await what_is_kept(desk, hold) == PURGED


async def test_a_stop_for_a_weekend_counts_in_full(desk):
    hold = await ended_hold(desk)
    await desk.run_for(days=27)

    desk.now += 3 * DAY
    await restart(desk)
    await desk.run_for(days=0)

    assert await what_is_kept(desk, hold) == PURGED


async def test_records_of_the_first_schema_keep_their_age(desk):
    old = await ended_hold(desk)
    desk.now += 20 * DAY
    fresh = await ended_hold(desk)
    in_dialect = getattr(dialects, f"for_{stores.kind}")
    with stores.connected(desk.folder) as db:
        db.execute("DROP TABLE retention_marks")
        db.execute("CREATE INDEX audit_details_by_age ON audit_details (written_at)")
        for statement in in_dialect(schema._RETENTION_MARKS):
            db.execute(statement)

    await desk.run_for(days=9)
    assert await what_is_kept(desk, old) == KEPT
    await desk.run_for(days=1)
    assert [await what_is_kept(desk, each) for each in (old, fresh)] == [PURGED, KEPT]
