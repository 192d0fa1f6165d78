import pytest

from holdshort.admin.offboarding import TakenBack, revoke_token
from holdshort.auth import tokens
from holdshort.auth.roles import Role
from holdshort.core.holds import decisions, matching, queries, sending
from holdshort.features.grants import standing
from tests.features.grants.test_sequences import part, start
from tests.support.granting import leaves, person, post

POLICY = """
rules:
  - {name: orders, match: {path: /orders}, tier: 1}
  - {name: pair, match: {path: /pair}, approvers: {count: 2}}
"""
LEAVER, STAYER = person("leaver", "finance"), person("stayer")


@pytest.fixture
async def token(desk):
    desk.use_policy(POLICY)
    return (await desk.write(tokens.create, "leaver", Role.APPROVER, ["finance"], "root"))[0]


async def give(desk, who, agent="agent", count=5):
    terms = {"agent": agent, "rule": "orders", "host": None, "duration": 900, "count": count}
    await desk.write(standing.give, who, desk.policy, **terms)


async def test_nothing_unused_outlasts_a_persons_last_token(desk, token):
    await give(desk, LEAVER)
    await give(desk, STAYER, "other")
    fixed = await desk.ask(post("/fixed", {"qty": 9}))
    await desk.decide(decisions.reject, fixed.id, LEAVER, reason="Fix.", suggest='{"qty": 1}')
    alone, others = await desk.ask(post("/alone", {})), await desk.ask(post("/others", {}))
    pair = await desk.ask(post("/pair", {}))
    for hold, who in ((alone, LEAVER), (others, STAYER), (pair, LEAVER)):
        await desk.approve(hold, who)

    _, taken = await desk.write(revoke_token, token.id, "root")
    await desk.approve(pair, STAYER)

    assert taken == TakenBack(grants=2, approvals=2)
    states = [await desk.state(hold) for hold in (alone, others, pair)]
    assert states == ["revoked", "approved", "pending"]
    assert not await leaves(desk, post("/orders", {}))
    assert not await leaves(desk, post("/fixed", {"qty": 1}))
    assert await leaves(desk, post("/orders", {}), "other")


async def test_what_a_spent_grant_approved_is_taken_back_too(desk, token):
    await give(desk, LEAVER, count=1)
    gated, found = await desk.arrive(post("/orders", {}))
    await desk.write(sending.give_back, gated.id, "Unreachable.")
    await desk.write(matching.leave, gated.id, cut_off=False)

    await desk.write(revoke_token, token.id, "root")

    assert (await desk.write(queries.get, found.hold.id)).hold.state == "revoked"


async def test_a_sequence_ends_with_any_of_those_who_approved_its_start(desk, token):
    desk.use_policy("rules: [{match: {method: [PUT, POST]}, approvers: {count: 2}}]")
    await start(desk, LEAVER, STAYER)
    assert await leaves(desk, part(1))

    await desk.write(revoke_token, token.id, "root")

    assert not await leaves(desk, part(2))


@pytest.mark.parametrize(
    ("role", "groups", "stands"),
    [
        (Role.ADMIN, ["finance", "leads"], True),
        (Role.APPROVER, [], False),
        (Role.AUDITOR, ["finance"], False),
    ],
)
async def test_only_a_token_that_could_give_as_much_keeps_it(desk, token, role, groups, stands):
    await give(desk, LEAVER)
    await desk.write(tokens.create, "leaver", role, groups, "root")

    await desk.write(revoke_token, token.id, "root")

    assert await leaves(desk, post("/orders", {})) == stands
