from holdshort.core.holds import partial_approvals, sending
from holdshort.features.grants import standing
from tests.support.desk import order, person

PAYOUTS = {
    "name": "payouts",
    "match": {"host": "bank.example.com"},
    "tier": 1,
    "approvers": {"group": "finance", "count": 2},
    "escalate": {"after": "15m", "to": "leads"},
}
ORDERS = {"name": "shop-orders", "match": {"host": "shop.example.com"}, "tier": 1}
PAYOUT = order(host="bank.example.com")


def rules_heard(office, name):
    return [each["data"]["hold"]["rule"] for each in office.heard(name)]


async def test_channels_hear_only_of_their_rules_and_groups(office):
    await office.configure(
        office.hook("all"),
        office.hook("named", rule="payouts"),
        office.hook("pattern", rule="shop-*"),
        office.hook("finance", group="finance"),
        office.hook("both", group="finance", rule="shop-*"),
        rules=[PAYOUTS, ORDERS],
    )
    await office.ask(PAYOUT)
    await office.ask()

    await office.deliver()

    assert {name: rules_heard(office, name) for name in office.workers} == {
        "all": ["payouts", "shop-orders"],
        "named": ["payouts"],
        "pattern": ["shop-orders"],
        "finance": ["payouts"],
        "both": [],
    }


async def test_the_second_group_hears_from_the_escalation_on(office):
    channels = office.hook("finance", group="finance"), office.hook("leads", group="leads")
    await office.configure(*channels, rules=[PAYOUTS])
    hold = await office.ask(PAYOUT)
    await office.approve(hold, person("approver-1", "finance"))
    office.now += 901
    await office.write(partial_approvals.escalate_due)
    await office.reject(hold)

    await office.deliver()

    assert office.types("leads") == ["hold.escalated", "hold.rejected"]
    assert office.types("finance") == ["hold.opened", "hold.endorsed", *office.types("leads")]


async def test_each_approver_hears_that_their_approval_expired_unused(office):
    await office.configure(
        office.hook(events="approval.expired"),
        office.hook("own", events="approval.expired", person="approver-2"),
        rules=[PAYOUTS],
    )
    await office.ask()
    hold = await office.ask(PAYOUT)
    for name in ("approver-1", "approver-2"):
        await office.approve(hold, person(name, "finance"))

    await office.expire()
    await office.deliver()

    assert sorted(each["data"]["person"] for each in office.heard()) == ["approver-1", "approver-2"]
    assert [each["data"]["person"] for each in office.heard("own")] == ["approver-2"]


async def test_a_send_that_never_left_is_not_a_second_approval(office):
    await office.configure(office.hook())
    await office.approve(await office.ask())
    gated, _ = await office.arrive()

    await office.write(sending.give_back, gated.id, "No connection.")
    await office.deliver()

    assert office.types() == ["hold.opened", "hold.approved"]


async def test_a_granted_hold_is_never_announced_but_its_giver_hears_if_it_is_lost(office):
    chat = {"name": "chat", "slack": "C001"}
    await office.configure(office.hook(), chat, users={"U001": "approver-1"}, rules=[ORDERS])
    terms = {"agent": "agent", "rule": "shop-orders", "host": None, "duration": 60, "count": 1}
    await office.write(standing.give, person("approver-1"), office.policy, **terms)
    gated, _ = await office.arrive()

    await office.write(sending.mark_unknown, gated.id, "The origin hung up.")
    await office.deliver()

    assert sorted(office.types()) == ["approval.unknown", "hold.approved", "hold.unknown"]
    assert [post["channel"] for post in office.slack.posts] == ["U001"]


async def test_a_hold_that_waited_is_announced_though_a_grant_has_since_covered_it(office):
    await office.configure(office.hook(), rules=[ORDERS])
    await office.ask()
    terms = {"agent": "agent", "rule": "shop-orders", "host": None, "duration": 60, "count": 1}
    await office.write(standing.give, person("approver-1"), office.policy, **terms)
    await office.ask()

    await office.deliver()

    assert office.types()[:2] == ["hold.opened", "hold.approved"]
