import asyncio
import ssl

import pytest

from holdshort.features.notify import channel, outbox
from holdshort.features.notify.service import Notifications
from tests.support.desk import order
from tests.support.origin import Answer, Pause


async def test_a_failed_message_is_tried_again_later_under_the_same_id(office):
    await office.configure(office.hook())
    office.origin.answer("/hook", Answer(status=503))
    await office.reject(await office.ask())

    await office.deliver()
    await office.deliver(after=0.4)
    assert office.types() == ["hold.opened"]
    office.origin.answer("/hook", Answer())
    await office.deliver(after=1)

    assert office.types() == ["hold.opened", "hold.opened", "hold.rejected"]
    first, second, third = (each.header("webhook-id") for each in office.tries())
    assert first == second != third
    figures = office.workers["hook"]
    assert (figures.queued, figures.outcomes["failed"], figures.outcomes["delivered"]) == (0, 1, 2)


async def test_a_dead_channel_is_tried_ever_less_often_however_long_its_queue(office):
    await office.configure(office.hook())
    office.origin.answer("/hook", Answer(status=500))
    for number in range(30):
        await office.ask(order(b"qty=%d" % number))

    for _ in range(30):
        await office.deliver(after=1)

    assert 4 <= len(office.tries()) <= 9
    assert office.workers["hook"].queued == 30
    assert office.workers["hook"].oldest_seconds == pytest.approx(30)


async def test_retry_after_is_obeyed_for_the_whole_channel(office):
    await office.configure(office.hook())
    office.origin.answer("/hook", Answer(status=429, headers={"retry-after": "120"}))
    await office.ask(order(b"a=1"))
    await office.ask(order(b"a=2"))

    await office.deliver()
    office.origin.answer("/hook", Answer())
    await office.deliver(after=119)
    assert len(office.tries()) == 1
    await office.deliver(after=2)

    assert len(office.tries()) == 3


async def test_a_message_that_is_always_refused_blocks_no_other_and_is_given_up_in_time(office):
    await office.configure(office.hook())
    refused = await office.ask(order(b"a=1"))
    office.origin.answer(
        "/hook", lambda request: Answer(status=400 if refused.id.encode() in request.body else 200)
    )
    await office.ask(order(b"a=2"))

    await office.deliver()
    await office.deliver(after=1)
    figures = office.workers["hook"]
    assert (figures.outcomes["delivered"], figures.outcomes["abandoned"]) == (1, 0)
    await office.deliver(after=outbox.GIVE_UP_SECONDS)

    assert (figures.queued, figures.outcomes["abandoned"]) == (0, 1)


async def test_a_full_outbox_leaves_the_rest_in_the_audit_log_and_loses_none(office, monkeypatch):
    monkeypatch.setattr(outbox, "MOST_QUEUED", 3)
    await office.configure(office.hook())
    office.origin.answer("/hook", Answer(status=500))
    holds = [await office.ask(order(b"qty=%d" % number)) for number in range(8)]

    await office.deliver()
    assert office.workers["hook"].queued == 3
    office.origin.reset()
    await office.deliver(after=10)

    assert sorted(each["data"]["hold"]["id"] for each in office.heard()) == sorted(
        hold.id for hold in holds
    )


async def test_a_leased_message_goes_to_another_node_only_when_the_lease_runs_out(office):
    await office.configure(office.hook())
    await office.ask()
    await office.workers["hook"].step()
    stalled = await office.write(outbox.claim, "hook")

    await office.deliver(after=outbox.LEASE_SECONDS - 1)
    assert office.tries() == []
    office.now += 2
    taken = await office.write(outbox.claim, "hook")
    await office.write(outbox.finish, stalled)

    assert taken.notice.id == stalled.notice.id
    assert (await office.write(outbox.state_of, "hook")).queued == 1


async def test_two_nodes_deliver_each_message_once(office):
    await office.configure(office.hook())
    one = office.workers["hook"]
    await office.restart()
    for number in range(10):
        await office.ask(order(b"qty=%d" % number))

    async def drain(node):
        while await node.step() == 0:
            pass

    await asyncio.gather(drain(one), drain(office.workers["hook"]))

    assert len({each["data"]["hold"]["id"] for each in office.heard()}) == len(office.tries()) == 10


async def test_a_channel_that_never_answers_times_out(office, monkeypatch):
    monkeypatch.setattr(channel, "SEND_SECONDS", 0.05)
    await office.configure(office.hook())
    office.origin.answer("/hook", Answer(after=Pause()))
    await office.ask()

    await office.deliver()

    assert (office.workers["hook"].queued, office.workers["hook"].outcomes["failed"]) == (1, 1)


async def test_a_clean_stop_hands_back_the_message_in_flight(office):
    await office.configure(office.hook())
    office.origin.answer("/hook", Answer(after=Pause()))
    await office.ask()
    running = asyncio.create_task(office.workers["hook"].run())
    await asyncio.to_thread(office.origin.wait_for_request, "/hook")

    running.cancel()
    await asyncio.wait([running])

    assert await office.write(outbox.claim, "hook") is not None


async def test_a_new_channel_hears_nothing_old_and_a_removed_one_leaves_nothing(office):
    await office.configure(office.hook("old"))
    await office.ask(order(b"a=1"))
    await office.workers["old"].step()

    await office.configure(office.hook())
    new = await office.ask(order(b"a=2"))
    await office.deliver()

    assert [each["data"]["hold"]["id"] for each in office.heard()] == [new.id]
    assert await office.write(lambda tx: tx.rows("SELECT * FROM outbox")) == []


async def test_with_no_channel_the_store_is_read_once_and_never_written(office):
    asked = []

    class Watched:
        async def read(self, work):
            asked.append(work)
            return set()

    service = Notifications(Watched(), lambda: office.policy, "", ssl.create_default_context)
    running = asyncio.create_task(service.run())
    await office.ask()
    for event in await office.events():
        service.notice(event)
    await asyncio.sleep(0)

    assert (len(asked), running.done()) == (1, False)
    running.cancel()
