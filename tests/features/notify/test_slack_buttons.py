import pytest
from aiohttp import web

from holdshort.auth import tokens
from holdshort.auth.roles import Role
from holdshort.core.holds import queries
from tests.support.desk import person
from tests.support.granting import all_grants
from tests.support.slack import buttons, click, signed, submit, words

USERS = {"U001": "approver-1", "U011": "approver-1", "U002": "approver-2", "U003": "outsider"}


async def posted(office, **rule):
    rules = [{"match": {"method": "POST"}, "tier": 1, **rule}]
    await office.configure({"name": "chat", "slack": "C001"}, users=USERS, rules=rules)
    office.first = await office.token("approver-1", "finance")
    await office.token("approver-2", "finance")
    await office.token("outsider")
    await office.token("outsider", "finance", role=Role.AUDITOR)
    hold = await office.ask()
    await office.deliver()
    return hold, office.slack.posts[0]


async def decisions_on(office, hold):
    details = await office.write(queries.get, hold.id)
    return [(each.person, each.verdict, each.reason) for each in details.decisions]


async def test_one_click_approves_at_tier_1_under_the_persons_name(office):
    hold, post = await posted(office)

    await office.from_slack(signed(click("U001", post, "approve")))

    assert await office.state(hold) == "approved"
    assert await decisions_on(office, hold) == [("approver-1", "approve", None)]


@pytest.mark.parametrize(("tier", "verdict"), [(2, "approve"), (1, "reject")])
async def test_a_dialog_asks_for_the_reason_and_refuses_a_blank_or_long_one(office, tier, verdict):
    hold, post = await posted(office, tier=tier)

    await office.from_slack(signed(click("U001", post, verdict)))
    (dialog,) = office.slack.dialogs
    for reason in (None, " ", "x" * 2001):
        answer = await office.from_slack(signed(submit("U001", dialog, reason)))
        assert answer["response_action"] == "errors"
        assert "reason" in answer["errors"]["reason"]
    assert await decisions_on(office, hold) == []

    assert await office.from_slack(signed(submit("U001", dialog, "Checked."))) == {}
    assert await decisions_on(office, hold) == [("approver-1", verdict, "Checked.")]


async def test_the_rest_of_a_task_is_offered_and_its_dialog_changes_the_bounds(office):
    hold, post = await posted(office)
    assert "The rest of this task: Up to " in words(post)

    await office.from_slack(signed(click("U001", post, "task")))
    (dialog,) = office.slack.dialogs
    for name, wrong in (("count", "many"), ("duration", "soon")):
        answer = await office.from_slack(signed(submit("U001", dialog, None, **{name: wrong})))
        assert list(answer["errors"]) == [name]
    for wrong in ({"count": "0"}, {"duration": "3d"}, {"effects": []}, {"scope": "a\0"}):
        assert (await office.from_slack(signed(submit("U001", dialog, None, **wrong))))["errors"]
    assert (await decisions_on(office, hold), await all_grants(office)) == ([], [])

    changes = {"count": "7", "duration": "90s", "effects": ["write", "destroy"]}
    assert await office.from_slack(signed(submit("U001", dialog, "Restock", **changes))) == {}

    (task,) = await all_grants(office)
    assert (task.kind, task.person, task.reason) == ("task", "approver-1", "Restock")
    assert (task.count, task.expires_at - task.created_at) == (7, 90)
    assert await office.state(hold) == "approved"
    await office.deliver()
    assert "task" not in buttons(post)


async def test_no_task_is_offered_at_tier_2(office):
    _, post = await posted(office, tier=2)

    assert "task" not in buttons(post)
    assert "rest of this task" not in words(post)


async def test_a_quorum_takes_two_people_of_the_group_and_not_two_accounts(office):
    hold, post = await posted(office, approvers={"group": "finance", "count": 2})

    for member in ("U001", "U011", "U003"):
        await office.from_slack(signed(click(member, post, "approve")))
    await office.deliver()

    assert await office.state(hold) == "pending"
    twice, outside = map(words, office.slack.dialogs)
    assert "already approved" in twice
    assert "no such group" in outside
    assert '1 more approval from group "finance"' in words(post)
    await office.from_slack(signed(click("U002", post, "approve")))
    assert await office.state(hold) == "approved"


async def test_a_stranger_and_a_person_whose_token_is_revoked_decide_nothing(office):
    hold, post = await posted(office)
    await office.from_slack(signed(click("U001", post, "reject")))
    dialog = office.slack.dialogs.pop()
    await office.write(tokens.revoke, office.first.id, "root")

    await office.from_slack(signed(click("U999", post, "approve")))
    answer = await office.from_slack(signed(submit("U001", dialog, "No.")))

    assert "not among the approvers" in words(office.slack.dialogs[0])
    assert "has no token" in answer["errors"]["reason"]
    assert await decisions_on(office, hold) == []


async def test_a_button_with_another_digest_approves_nothing(office):
    hold, post = await posted(office)
    buttons(post)["approve"]["value"] = f"{hold.id} {'0' * 64}"

    await office.from_slack(signed(click("U001", post, "approve")))

    assert "not the digest" in words(office.slack.dialogs[0])
    assert await office.state(hold) == "pending"


@pytest.mark.parametrize("fault", [{"secret": "another-secret"}, {"age": 310}, {"age": -310}])
async def test_a_wrong_or_stale_signature_is_refused(office, fault):
    hold, post = await posted(office)

    with pytest.raises(web.HTTPUnauthorized):
        await office.from_slack(signed(click("U001", post, "approve"), **fault))

    assert await office.state(hold) == "pending"


async def test_a_click_that_was_refused_cannot_be_replayed_once_it_would_work(office):
    hold, post = await posted(office, approvers={"group": "finance"})
    request = signed(click("U003", post, "approve"))
    await office.from_slack(request)
    await office.token("outsider", "finance")

    with pytest.raises(web.HTTPUnauthorized):
        await office.from_slack(request)

    assert await office.state(hold) == "pending"


@pytest.mark.parametrize(
    "payload", [[], {}, {"type": "block_actions", "user": {"id": "U001"}, "actions": []}]
)
async def test_a_signed_body_of_the_wrong_shape_is_a_bad_request(office, payload):
    await posted(office)

    with pytest.raises(web.HTTPBadRequest):
        await office.from_slack(signed(payload))


async def test_the_link_button_decides_nothing_and_a_dialog_that_fails_is_an_error(office):
    hold, post = await posted(office, tier=2)

    assert await office.from_slack(signed(click("U001", post, "open"))) == {}
    office.slack.error = "expired_trigger_id"
    with pytest.raises(web.HTTPBadGateway):
        await office.from_slack(signed(click("U001", post, "approve")))

    assert await decisions_on(office, hold) == []


async def test_a_minimum_reading_time_runs_from_the_dialog_which_shows_the_hold(office):
    hold, post = await posted(office, min_reading="20s")
    office.now += 60

    await office.from_slack(signed(click("U001", post, "approve")))
    (dialog,) = office.slack.dialogs
    office.now += 8
    early = await office.from_slack(signed(submit("U001", dialog, None)))
    office.now += 12

    assert "qty=1" in words(dialog)
    assert "in 12s" in early["errors"]["reason"]
    assert await office.from_slack(signed(submit("U001", dialog, None))) == {}
    (decision,) = (await office.write(queries.get, hold.id)).decisions
    assert (decision.reading_ms, decision.policy) == (20_000, office.policy.version)


async def test_the_daily_cap_stops_a_click_and_a_dialog_that_was_already_open(office):
    rules, review = [{"match": {"method": "POST"}, "tier": 2}], {"daily_cap": 1}
    channel = {"name": "chat", "slack": "C001"}
    await office.configure(channel, users=USERS, rules=rules, review=review)
    await office.token("approver-1")
    hold = await office.ask()
    await office.deliver()
    (post,) = office.slack.posts
    await office.from_slack(signed(click("U001", post, "approve")))
    await office.approve(await office.ask(agent="other"), person("approver-1"), reason="Mine.")

    late = await office.from_slack(signed(submit("U001", office.slack.dialogs[0], "Checked.")))
    await office.from_slack(signed(click("U011", post, "approve")))

    assert "daily cap" in late["errors"]["reason"]
    assert "daily cap" in words(office.slack.dialogs[1])
    assert await office.state(hold) == "pending"
