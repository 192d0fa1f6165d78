"""The operator's rules, through the running product."""

import pytest

from tests.support.origin import Origin
from tests.support.product import Product

SHOP = "https://shop.example.com"
POLICY = """\
version: 1
rules:
  - name: search
    match: {host: shop.example.com, method: POST, path: /search}
    tier: 0
    effect: read
  - name: notes
    match: {host: shop.example.com, method: POST, path: "/notes/**"}
    tier: 0
  - name: payouts
    match: {host: "*.example.com", method: POST, path: "/payouts/{id}"}
    tier: 2
    effect: pay
  - name: exports
    match: {host: shop.example.com, method: GET, path: "/export/**"}
    tier: 1
  - name: keep-customers
    match: {host: shop.example.com, method: DELETE, path: /customers}
    deny: Customers are deleted by people.
  - name: intern
    match: {agent: intern}
    deny: Not this agent.
  - name: billing-bot
    match: {agent: billing-bot, host: wiki.example.com}
    deny: This agent has no business there.
"""


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    folder = tmp_path_factory.mktemp("policy")
    with (
        Origin() as origin,
        Product(folder, origin, "--agent", "billing-bot", policy=POLICY) as product,
    ):
        yield product


def test_a_tier_0_rule_lets_a_post_pass(agent, origin):
    assert agent.post(f"{SHOP}/search", content=b"q=socks").status_code == 200
    assert [request.body for request in origin.requests] == [b"q=socks"]


def test_a_kill_stops_a_tier_0_write_but_not_a_read_sent_by_post(agent, admin, origin):
    admin.kill().raise_for_status()

    assert agent.post(f"{SHOP}/notes/1", content=b"x").headers["holdshort-status"] == "killed"
    assert agent.post(f"{SHOP}/search", content=b"x").status_code == 200
    assert origin.seen() == ["POST /search"]


def test_a_tier_0_write_is_audited_and_a_read_is_not(product, agent):
    before = len(product.audit())

    agent.post(f"{SHOP}/search", content=b"x").raise_for_status()
    agent.post(f"{SHOP}/notes/1", content=b"x").raise_for_status()

    (event,) = product.audit()[before:]
    assert "notes" in str(event)


def test_tier_2_is_approved_only_with_a_reason(agent, admin, origin, background, unique):
    call = background(agent.post, f"https://pay.example.com/payouts/{unique}")
    hold = admin.wait_for_hold(unique)
    assert (hold["tier"], hold["effect"], hold["rule"]) == (2, "pay", "payouts")
    assert hold["agent"] == "billing-bot"

    assert admin.post(f"/v1/holds/{hold['id']}/approve").status_code == 422
    assert admin.approve(hold, reason=" \n").status_code == 422
    origin.assert_untouched()

    admin.approve(hold, reason="Matches invoice 7.").raise_for_status()
    assert call.result().status_code == 200


def test_a_rule_can_hold_a_get_and_tier_1_needs_no_reason(agent, admin, origin, background, unique):
    call = background(agent.get, f"{SHOP}/export/{unique}")
    hold = admin.wait_for_hold(unique)
    origin.assert_untouched()

    admin.request("POST", f"/v1/holds/{hold['id']}/approve").raise_for_status()

    assert call.result().status_code == 200


@pytest.mark.parametrize(
    "url",
    [
        f"{SHOP}/customers",
        f"{SHOP}/customers?all=1",
        f"{SHOP}/%63ustomers",
        f"{SHOP}//customers/",
        "https://shop.example.com:8443/customers",
        "http://shop.example.com./customers",
    ],
)
def test_a_denial_gives_its_reason_and_asks_nobody(agent, admin, origin, url):
    reply = agent.delete(url)

    assert (reply.status_code, reply.headers["holdshort-status"]) == (403, "denied")
    assert "Customers are deleted by people." in reply.json()["message"]
    assert admin.holds(state="pending") == []
    origin.assert_untouched()


def test_rules_match_on_the_agents_name(agent, origin):
    assert "no business there" in agent.get("https://wiki.example.com/").text
    origin.assert_untouched()
    assert agent.get(f"{SHOP}/").status_code == 200


def test_the_policys_wait_applies_when_no_flag_gives_one(launch):
    product = launch(wait=None, policy="defaults: {wait: 0.1s}")
    with product.client() as agent:
        assert agent.post(f"{SHOP}/orders").headers["holdshort-status"] == "pending"


def test_the_wait_flag_wins_over_the_policy(launch):
    product = launch(wait="0.1s", policy="defaults: {wait: 10m}")
    with product.client() as agent:
        assert agent.post(f"{SHOP}/orders").headers["holdshort-status"] == "pending"
