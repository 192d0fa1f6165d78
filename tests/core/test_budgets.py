from holdshort.core.holds import budgets, matching
from holdshort.policy.schema.cases import WrittenRequest
from holdshort.policy.verdict import Charge


def charge(amount, key="agent", rule="refunds"):
    return Charge(rule, key, amount, limit=0.3, window=3600)


async def test_the_window_slides(desk):
    for _ in range(3):
        assert not await desk.write(budgets.spend, [charge(0.1)])
        desk.now += 1000

    assert await desk.write(budgets.spend, [charge(0.1)]) == {"refunds"}
    desk.now += 600
    assert await desk.write(budgets.spend, [charge(0.2)]) == {"refunds"}
    assert not await desk.write(budgets.spend, [charge(0.1)])


async def test_each_key_has_its_own_and_a_request_spends_all_or_nothing(desk):
    assert await desk.write(budgets.spend, [charge(0.3), charge(1, rule="mail")]) == {"mail"}

    assert not await desk.write(budgets.spend, [charge(0.3), charge(0.3, key="other")])


async def test_a_rejected_request_is_known_when_the_budget_has_room_again(desk):
    gated, standing = await desk.arrive()
    await desk.reject(standing.hold)

    assert await desk.write(matching.has_a_hold, gated)


def test_a_batch_spends_the_sum_of_its_parts(desk):
    desk.use_policy(
        "packs: {graphql: {at: a.test/graphql}}\n"
        "rules: [{tier: 0, budget: {amount: args.n, limit: 9, per: 1h, by: [agent, args.unit]}}]"
    )
    query = 'mutation { a: pay(n: 2, unit: "usd") b: pay(n: 3, unit: "USD") }'
    sent = WrittenRequest(method="POST", url="https://a.test/graphql/", body={"query": query})

    assert [each.amount for each in desk.policy.judge(sent.build(), "a").charges] == [5]
