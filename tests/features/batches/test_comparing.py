"""Which holds form a group, what is shown to differ, and which are set apart."""

import json
from collections import Counter

import pytest

from holdshort.features.batches import comparing, groups
from holdshort.features.canaries.service import CanaryService
from holdshort.request.http import Request

JSON = ("Content-Type", "application/json")


def post(body, target="/orders", headers=(), host="shop.example.com", method="POST"):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    return Request(method, "https", host, 443, target, (JSON, *headers), content)


def order(number, target=None, headers=(), **changes):
    body = {"qty": 3 + number, "currency": "usd", "to": f"user{number}@example.com"} | changes
    fields = {name: value for name, value in body.items() if value is not None}
    return post(fields, target or f"/orders/{number}/ship", headers)


async def compared(desk, requests):
    holds = [await desk.ask(each) for each in requests]
    found, _ = await desk.write(groups.alike, holds[0].id)
    return comparing.compare(found, "approver")


def values(member):
    return {each.label: each.text for each in member.values}


async def test_only_what_differs_is_listed(desk):
    found = await compared(desk, map(order, range(4)))

    assert found.apart == ()
    assert values(found.members[2]) == {"body qty": "5", "body to": "user2@example.com"}


@pytest.mark.sqlite_only("the comparison does not use the store")
@pytest.mark.parametrize(
    ("odd", "why"),
    [
        (order(9, qty=700), 'The body field "qty" is 700, where 5 is usual.'),
        (order(9, qty=-4), "not negative"),
        (order(9, currency="btc"), 'field "currency" is "btc", where the rest have "usd"'),
        (order(9, currency=None), 'It lacks the body field "currency", which the rest have.'),
        (order(9, admin=True), 'It has the body field "admin", and the rest do not.'),
        (order(9, to="user9@gmail.com"), 'The mail domain in the body field "to" is "gmail.com"'),
        (order(9, "/orders/9/cancel"), 'Part 3 of the path is "cancel"'),
        (order(9, "/orders/9/ship/all"), 'Part 4 of the path is "all"'),
        (order(9, "/orders/9/ship?force=1"), 'It has the query parameter "force"'),
        (order(9, "/risky/9/ship"), "It is tier 2"),
        (order(9, headers=[("X-Amz-Acl", "public-read")]), 'It has the header "x-amz-acl"'),
        (order(9, headers=[("Authorization", "Bearer other")]), "another credential"),
        (post(b"\xff", "/orders/9/ship"), "no fields to compare"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_hold_that_is_unlike_the_rest_is_set_apart_even_if_it_came_first(desk, odd, why):
    if "risky" in odd.target:
        desk.use_policy("rules: [{name: shop, match: {method: POST}, tier: 2}]")
    first = await desk.ask(odd)
    if "risky" in odd.target:
        desk.use_policy("rules: [{name: shop, match: {method: POST}, tier: 1}]")

    found = await compared(desk, map(order, range(5)))

    (apart,) = found.apart
    assert (apart.details.hold.id, len(found.members)) == (first.id, 5)
    assert why in " ".join(apart.reasons)


async def test_a_canary_is_set_apart_for_the_same_reasons_as_a_real_hold_with_its_fault(desk):
    await desk.ask(post({"qty": 3}))
    canary = await CanaryService(desk.store, lambda: desk.policy, Counter()).plant("admin")

    found = await compared(desk, [post({"qty": qty}) for qty in (300, 4, 5, 6)])

    made_up, real = found.apart
    assert (made_up.details.hold.id, made_up.reasons) == (canary, real.reasons)


@pytest.mark.parametrize(
    "body",
    [
        b'{"a": {"b": "hidden %d"}, "a.b": 0}',
        b'{"a": "hidden %d", "a": 0}',
        b'{"": "hidden %d", "a": 0}',
    ],
)
async def test_no_field_can_hide_from_the_comparison(desk, body):
    bodies = [body % number for number in range(2)]

    found = await compared(desk, map(post, bodies))

    assert "hidden 1" in str(values(found.members[1]))


async def test_long_values_are_shown_from_where_they_part_and_marked_if_cut(desk):
    bodies = [{"text": "same " * 100 + word + " tail" * 100} for word in ("one", "two")]

    found = await compared(desk, map(post, bodies))

    (value,) = found.members[1].values
    assert (value.text[0], "two" in value.text, value.is_cut) == ("…", True, True)


async def test_bodies_that_differ_past_what_is_compared_do_not_pass_for_the_same(desk):
    found = await compared(desk, [post(b"a " * 40_000 + end) for end in (b"1", b"2")])

    assert [each.is_cut for member in found.members for each in member.values] == [True, True]


async def test_fields_that_are_too_many_to_list_are_counted(desk):
    bodies = [dict.fromkeys("abcdefghijklmno", word) for word in ("x", "y")]

    found = await compared(desk, map(post, bodies))

    assert (len(found.members[0].values), found.unlisted_fields) == (12, 3)


async def test_the_queue_groups_by_agent_host_and_method_and_filters_by_agent(desk):
    for number in range(4):
        await desk.ask(post(number))
    alone = [
        await desk.ask(post(0, host="other.example.com")),
        await desk.ask(post(0, method="PUT")),
        await desk.ask(post(0), "other"),
    ]

    everyone = await desk.write(groups.queue, None, 100, grouped=True)
    one = await desk.write(groups.queue, "other", 100, grouped=True)
    flat = await desk.write(groups.queue, None, 5, grouped=False)

    assert [each.count for each in everyone.groups] == [4]
    assert [each.hold.id for each in everyone.holds] == [each.id for each in alone]
    assert (one.groups, [each.hold.id for each in one.holds]) == ([], [alone[2].id])
    assert one.agents == {"agent": 6, "other": 1}
    assert (len(flat.groups), len(flat.holds)) == (0, 5)
