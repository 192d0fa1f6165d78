import pytest

from holdshort.core.holds import decisions, queries, retention
from holdshort.core.holds.capacity import Overloaded
from tests.support.desk import order


async def test_all_agents_share_a_limit(desk):
    desk.use_policy("limits: {holds: 2}")
    for agent in ("one", "two"):
        await desk.ask(agent=agent)

    with pytest.raises(Overloaded, match="All agents together"):
        await desk.ask(agent="three")


async def test_all_agents_share_a_limit_on_bytes(desk):
    desk.use_policy("limits: {bytes: 3000}")
    await desk.ask(order(b"x" * 2000), agent="one")

    with pytest.raises(Overloaded, match="held"):
        await desk.ask(order(b"x" * 2000), agent="two")


async def test_withdrawing_in_a_loop_is_bounded_too(desk):
    desk.use_policy("limits: {holds_per_agent: 2}")
    for _ in range(2):
        await desk.write(decisions.withdraw, (await desk.ask()).id, "agent")

    with pytest.raises(Overloaded):
        await desk.ask()
    desk.now += 3601
    assert (await desk.ask()).state == "pending"


async def test_past_the_room_for_ended_holds_the_oldest_are_purged_first(desk):
    desk.use_policy("limits: {retained_bytes: 2500}")
    holds = [await desk.ask(order(b"%d" % n * 1000)) for n in range(4)]
    for hold in holds[1:]:
        desk.now += 1
        await desk.reject(hold)

    await desk.write(retention.purge, desk.policy.limits)

    kept = [(await desk.write(queries.get, hold.id)).description is not None for hold in holds]
    assert kept == [True, False, True, True]
