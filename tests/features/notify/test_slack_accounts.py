"""Slack's buttons and the daily cap, for people who have signed in and have no token."""

from holdshort.auth import accounts
from holdshort.server.timed_jobs import tidy
from tests.support.desk import order, person
from tests.support.slack import click, signed, words

SIGNIN = {
    "issuer": "https://login.example.com",
    "client_id": "inbox",
    "roles": {"approver": "treasury"},
    "groups": {"finance": "treasury"},
    "valid_for": "10m",
}
RULE = {"match": {"method": "POST"}, "approvers": {"group": "finance"}}


async def sign_in(office, name):
    groups = frozenset({"treasury"})
    return await office.write(accounts.enrol, SIGNIN["issuer"], name, name, groups, office.now)


async def test_a_sign_in_gives_its_groups_in_slack_until_it_lapses(office):
    chat, users = {"name": "chat", "slack": "C001"}, {"U001": "approver-1", "U002": "approver-2"}
    await office.configure(chat, users=users, rules=[RULE], signin=SIGNIN)
    await sign_in(office, "approver-1")
    office.now += 601
    await sign_in(office, "approver-2")
    hold = await office.ask()
    await office.deliver()

    await office.from_slack(signed(click("U001", office.slack.posts[0], "approve")))
    assert "no token or recent sign-in" in words(office.slack.dialogs[0])
    assert await office.state(hold) == "pending"
    await office.from_slack(signed(click("U002", office.slack.posts[0], "approve")))
    assert await office.state(hold) == "approved"


async def test_a_hold_does_not_escalate_past_someone_who_could_sign_in_again(office):
    rule = RULE | {"escalate": {"after": "1h", "to": "leads"}}
    await office.configure(rules=[rule], signin=SIGNIN, review={"daily_cap": 1})
    await office.token("approver-1", "finance")
    await sign_in(office, "approver-2")
    office.now += 601
    first, second, third = [await office.ask(order(bytes([each]))) for each in b"abc"]

    async def escalated_after(hold, approver):
        await office.approve(hold, person(approver, "finance"))
        await tidy(office.node)
        return [each["hold"] for each in await office.events() if each["type"] == "hold.escalated"]

    assert await escalated_after(first, "approver-1") == []
    assert await escalated_after(second, "approver-2") == [third.id]
