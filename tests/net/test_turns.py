import asyncio

from holdshort.base.shares import activity, current_agent
from holdshort.net.read_scheduler import scheduler_of, turn


async def order_served(agents):
    served = []

    async def read(agent):
        current_agent.set(agent)
        await turn()
        served.append(agent)

    await asyncio.gather(*map(read, agents))
    return served


async def test_an_agent_does_not_wait_behind_anothers_queue():
    served = await order_served(["noisy"] * 100 + ["quiet"] * 3)

    assert served[:10].count("quiet") == 3


async def test_more_agents_than_a_turn_serves_are_served_in_rotation():
    served = await order_served([agent for agent in "abcdefghi" for _ in range(10)])

    assert set(served[:13]) == set("abcdefghi")


async def test_after_a_long_read_an_agent_lets_another_finish(monkeypatch):
    monkeypatch.setattr(activity, "rest_after", lambda agent, seconds: seconds)
    scheduler_of(asyncio.get_running_loop()).took("noisy", 0.05)

    assert await order_served(["noisy", "quiet", "quiet"]) == ["quiet", "quiet", "noisy"]
