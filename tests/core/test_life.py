"""The states of a hold, and who may move it."""

import asyncio
import itertools

import pytest

from holdshort.core.holds import records, sending, upkeep
from holdshort.core.holds.errors import Conflict, ReasonRequired
from holdshort.core.holds.model import State
from holdshort.core.kills.kills import KillScope, Level
from tests.support.desk import order

ALLOWED = {
    "pending": "approved rejected expired withdrawn answered closed superseded",
    "approved": "closed sending revoked superseded expired withdrawn",
    "sending": "sent unknown approved revoked",
}


async def test_only_the_documented_transitions_happen(desk):
    hold = await desk.ask()
    made = set()
    for start, end in itertools.product(State, State):
        placed = await desk.write(records.amend, hold, state=start)
        try:
            await desk.write(records.move, placed, end, "test")
        except Conflict:
            assert await desk.state(hold) == start
        else:
            made.add((start, end))

    assert made == {(start, end) for start, ends in ALLOWED.items() for end in ends.split()}


async def test_a_stale_view_of_a_hold_cannot_claim_it_again(desk):
    approved = (await desk.approve(await desk.ask())).hold
    await desk.write(sending.claim, approved, "n_one", "v_one")

    with pytest.raises(Conflict):
        await desk.write(sending.claim, approved, "n_two", "v_two")


async def test_of_many_requests_for_one_approval_one_claims_it(desk):
    await desk.approve(await desk.ask())

    arrivals = await asyncio.gather(*(desk.arrive() for _ in range(20)))

    assert sum(standing.claimed for _, standing in arrivals) == 1


async def test_every_change_is_audited_with_who_and_why(desk):
    hold = await desk.ask()
    await desk.approve(hold, reason="Looks right.")
    gated, _ = await desk.arrive()
    await desk.write(sending.mark_sent, gated.id, 201)

    told = [(e["type"], e["actor"], e.get("from"), e.get("reason")) for e in await desk.events()]

    assert told == [
        ("hold.opened", "agent", None, None),
        ("hold.approved", "approver", "pending", "Looks right."),
        ("hold.sending", "agent", "approved", None),
        ("hold.sent", "holdshort", "sending", None),
    ]


@pytest.mark.parametrize("reason", [None, "", " \n", "\u200b"])
async def test_tier_2_needs_a_reason_that_can_be_seen(desk, reason):
    desk.use_policy("rules: [{tier: 2}]")
    hold = await desk.ask()

    with pytest.raises(ReasonRequired):
        await desk.approve(hold, reason=reason)

    assert [event["type"] for event in await desk.events()] == ["hold.opened"]


async def test_silence_expires_a_hold_and_is_no_rejection(desk):
    hold = await desk.ask()
    desk.now += 86_400

    with pytest.raises(Conflict, match="expired"):
        await desk.approve(hold)
    await desk.write(upkeep.expire)

    assert await desk.state(hold) == "expired"
    assert (await desk.ask()).state == "pending"


@pytest.mark.parametrize(("after", "claimed"), [(3599, True), (3600, False)])
async def test_an_approval_lasts_from_when_it_was_given(desk, after, claimed):
    hold = await desk.ask()
    desk.now += 86_000
    await desk.approve(hold)
    desk.now += after

    assert (await desk.arrive())[1].claimed == claimed


async def test_a_stricter_policy_revokes_an_approval_and_asks_again(desk):
    hold = await desk.ask()
    await desk.approve(hold)
    desk.use_policy("rules: [{tier: 2}]")

    again = await desk.ask()

    assert (again.state, again.tier, again.earlier) == ("pending", 2, hold.id)
    assert await desk.state(hold) == "revoked"


@pytest.mark.parametrize(("killed", "state"), [(False, "approved"), (True, "revoked")])
async def test_an_unsent_claim_is_given_back_unless_a_kill_came_and_went(desk, killed, state):
    hold = await desk.ask()
    await desk.approve(hold)
    gated, _ = await desk.arrive()
    if killed:
        await desk.switch.kill(KillScope(), "sre")
        await desk.switch.resume(None, "sre", "Over.")

    await desk.write(sending.give_back, gated.id, "No route.")

    assert await desk.state(hold) == state


async def test_a_late_word_from_an_earlier_sender_changes_nothing(desk):
    hold = await desk.ask()
    await desk.approve(hold)
    first, _ = await desk.arrive(order(key="k"))
    await desk.write(sending.give_back, first.id, "No route.")
    await desk.arrive(order(key="k"))

    await desk.write(sending.give_back, first.id, "No route.")

    assert await desk.state(hold) == "sending"


@pytest.mark.parametrize(
    ("scope", "state"),
    [
        (KillScope(), "revoked"),
        (KillScope(Level.ALL), "revoked"),
        (KillScope(agent="agent", rule="default", host="*.example.com"), "revoked"),
        (KillScope(agent="other"), "approved"),
        (KillScope(host="example.com"), "approved"),
        (KillScope(host="*.shop.example.com"), "approved"),
        (KillScope(rule="other"), "approved"),
    ],
)
async def test_a_kill_revokes_the_approvals_in_its_scope(desk, scope, state):
    hold = await desk.ask()
    await desk.approve(hold)

    await desk.switch.kill(scope, "sre")

    assert await desk.state(hold) == state
