"""Each row of the table of repeated calls in docs/concepts.md, and near twins."""

from dataclasses import replace

import pytest

from holdshort.core.holds import matching, queries, sending, twins
from holdshort.core.holds.model import State
from holdshort.request.differences import Difference
from tests.support.desk import order


async def gone_out(desk, state, request, *, cut_off=False):
    hold = await desk.ask(request)
    await desk.approve(hold)
    gated, _ = await desk.arrive(request)
    if state is State.SENT:
        await desk.write(sending.mark_sent, gated.id, 201)
    elif state is State.UNKNOWN:
        await desk.write(sending.mark_unknown, gated.id, "It hung up.")
    await desk.write(matching.leave, gated.id, cut_off=cut_off)
    return hold


async def twin_of(desk, request, agent="agent"):
    return (await desk.write(queries.get, (await desk.ask(request, agent)).id)).twin


def having(*headers, **changes):
    return replace(order(), headers=headers, **changes)


each_ending = pytest.mark.parametrize("state", [State.SENDING, State.SENT, State.UNKNOWN])


@each_ending
async def test_a_retry_by_its_key_gets_what_became_of_the_send(desk, state):
    hold = await gone_out(desk, state, order(key="k1"))
    desk.now += 7200

    _, standing = await desk.arrive(order(key="k1"))

    assert (standing.hold.id, standing.hold.state, standing.claimed) == (hold.id, state, False)


@each_ending
@pytest.mark.parametrize(("after", "is_retry"), [(300, True), (300.01, False)])
async def test_a_client_that_was_cut_off_can_retry_for_five_minutes(desk, state, after, is_retry):
    hold = await gone_out(desk, state, order(), cut_off=True)
    desk.now += after

    _, standing = await desk.arrive()

    assert (standing.hold.id == hold.id, standing.claimed) == (is_retry, False)


@each_ending
async def test_a_new_call_after_a_send_asks_again_and_names_the_earlier_hold(desk, state):
    hold = await gone_out(desk, state, order(key="k1"))

    _, standing = await desk.arrive(order(key="k2"))

    assert (standing.hold.state, standing.twin) == (State.PENDING, None)
    assert (standing.earlier.id, standing.earlier.state) == (hold.id, state)


async def test_a_retry_of_a_send_does_not_use_up_a_later_approval(desk):
    sent = await gone_out(desk, State.SENT, order(key="k1"))
    await desk.approve(second := await desk.ask(order(key="k2")))

    assert (await desk.ask(order(key="k1"))).id == sent.id
    assert await desk.state(second) is State.APPROVED


async def test_an_approved_hold_is_sent_by_a_new_call(desk):
    await desk.approve(hold := await desk.ask(order(key="k1")))

    _, standing = await desk.arrive(order(key="k2"))

    assert (standing.hold.id, standing.claimed) == (hold.id, True)


async def test_a_pending_hold_with_nobody_waiting_is_joined(desk):
    assert (await desk.ask(order(key="k1"))).id == (await desk.ask(order(key="k2"))).id


@pytest.mark.parametrize(("key", "joins"), [("k1", True), ("k2", False), (None, False)])
async def test_only_a_retry_joins_a_hold_on_which_a_client_waits(desk, key, joins):
    _, first = await desk.arrive(order(key="k1"))

    assert ((await desk.ask(order(key=key))).id == first.hold.id) is joins


@pytest.mark.parametrize(("after", "stands"), [(3600, True), (3600.01, False)])
async def test_a_rejection_stands_for_an_hour(desk, after, stands):
    await desk.reject(hold := await desk.ask())
    desk.now += after

    _, standing = await desk.arrive()

    assert (standing.hold.id == hold.id, standing.rejection is not None) == (stands, stands)
    assert standing.hold.earlier == (None if stands else hold.id)


async def test_a_twin_lists_what_changed_and_no_credential(desk):
    def call(body, token, account, target):
        headers = ("Authorization", f"Bearer {token}"), ("Account", account)
        return having(*headers, ("Idempotency-Key", token), body=body, target=target)

    first = await desk.ask(call(b'{"to": {"id": 1}, "n": 1}', "first-secret", "a", "/orders?x=1"))
    twin = await twin_of(desk, call(b'{"to": {"id": 2}, "n": 1}', "other-secret", "b", "/orders"))

    assert (twin.id, twin.state) == (first.id, State.PENDING)
    assert twin.differences == (
        Difference("credential"),
        Difference("query", "x", "1", None),
        Difference("body", "to.id", "1", "2"),
        Difference("header", "account", "a", "b"),
    )


async def test_the_twin_is_the_nearest_of_the_recent_holds(desk):
    near = await desk.ask(order(b"a=1&b=1"))
    desk.now += 1
    await desk.ask(order(b"a=7&b=7"))

    assert (await twin_of(desk, order(b"a=1&b=2"))).id == near.id


async def test_a_twin_has_the_same_agent_method_origin_and_path_and_is_recent(desk):
    await desk.ask()

    assert await twin_of(desk, order(b"qty=2"), agent="other") is None
    for other in (having(method="PUT"), having(port=444), having(target="/refunds")):
        assert await twin_of(desk, other) is None
    desk.now += twins.RECENT_SECONDS + 1
    assert await twin_of(desk, order(b"qty=2")) is None


async def test_differences_are_bounded_and_start_where_long_values_part(desk):
    def form(last):
        return order(b"&".join(b"f%d=%s%s" % (n, b"x" * 500, last) for n in range(20)))

    await desk.ask(form(b"1"))
    twin = await twin_of(desk, form(b"2"))

    assert (len(twin.differences), twin.unlisted) == (12, 8)
    assert twin.differences[0].after == "..." + "x" * 30 + "2"


@pytest.mark.parametrize("start", [b"password=", b"x" * 70_000], ids=["redacted", "far in"])
async def test_a_difference_that_cannot_be_shown_is_said_to_be_hidden(desk, start):
    form = ("Content-Type", "application/x-www-form-urlencoded")
    await desk.ask(having(form, body=start + b"first-secret"))

    twin = await twin_of(desk, having(form, body=start + b"other-secret"))

    assert twin.differences == (Difference("hidden"),)
