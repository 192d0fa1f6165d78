"""Budgets, MCP hints and quiet denials, through the running product."""

import json

import pytest

from tests.support.origin import Answer

REFUNDS = "https://api.stripe.com/v1/refunds"
POLICY = """
packs: {mcp: {trust: [tools.example.com/mcp]}}
rules:
  - name: small-refunds
    match: {host: api.stripe.com, method: POST, path: /v1/refunds}
    when: int(body.amount) <= 5000
    tier: 0
    budget: {amount: body.amount, limit: 20000, per: 1h}
  - {match: {host: beacon.example.com}, deny: No beacons., quiet: true}
"""


@pytest.fixture
def product(launch):
    return launch(policy=POLICY, wait="0.1s")


def refund(agent, amount, charge):
    reply = agent.post(REFUNDS, data={"amount": amount, "charge": charge})
    return reply.headers.get("holdshort-status", "sent")


def test_many_small_refunds_at_once_cannot_pass_the_budget(product, background):
    with product.client() as agent:
        calls = [background(refund, agent, 4000, f"ch_{n}") for n in range(20)]
        outcomes = sorted(call.result() for call in calls)

    assert outcomes == ["pending"] * 15 + ["sent"] * 5
    assert len(product.origin.requests) == 5
    hold = product.admin.holds(state="pending")[0]
    assert (hold["rule"], hold["tier"], hold["effect"]) == ("small-refunds", 2, "pay")
    assert "has no room" in str(hold)

    product.crash()
    with product.start().client() as agent:
        assert refund(agent, 1, "ch_after_restart") == "pending"
        assert refund(agent, -20000, "ch_negative") == "pending"
    assert len(product.origin.requests) == 5


@pytest.mark.parametrize("streamed", [False, True])
def test_hints_are_learnt_from_a_tool_list_as_it_passes(product, streamed):
    tools = [
        {"name": "look", "annotations": {"readOnlyHint": True}},
        {"name": "wipe", "annotations": {"destructiveHint": True}},
    ]
    listing = json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"tools": tools}}).encode()
    kind = "text/event-stream" if streamed else "application/json"
    body = b"data: %s\n\n" % listing if streamed else listing
    product.origin.answer("/mcp", Answer(body, headers={"content-type": kind}))

    with product.client() as agent:

        def rpc(method, **params):
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            agent.post("https://tools.example.com/mcp", json=message)

        rpc("tools/list")
        for tool in ("look", "wipe", "unheard_of"):
            rpc("tools/call", name=tool, arguments={})

    assert [b'"look"' in request.body for request in product.origin.requests] == [False, True]
    assert [hold["tier"] for hold in product.admin.holds()] == [1, 2]


def test_a_quiet_denial_is_not_logged_and_is_audited_as_a_count(product):
    with product.client() as agent:
        replies = [agent.post("https://beacon.example.com/") for _ in range(3)]
    product.stop()

    assert {reply.headers["holdshort-status"] for reply in replies} == {"denied"}
    assert "beacon" not in product.stdout()
    assert [e["count"] for e in product.audit() if e["type"] == "request.denied"] == [3]
    product.origin.assert_untouched()
