"""A kill whose agent, host or rule is not spelt as Holdshort knows it."""

import json

import pytest

from tests.support.origin import Origin
from tests.support.product import Product
from tests.support.terminal import Terminal

POLICY = "rules: [{name: free-orders, match: {path: /free}, tier: 0}]"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scopes")
    with Origin() as origin, Product(folder, origin, "--agent=billing", policy=POLICY) as product:
        product.person("agent", "support")
        assert write(product).is_success
        yield product


@pytest.fixture
def product(running):
    running.tidy()
    return running


def write(product):
    with product.client() as agent:
        return agent.post("https://shop.example.com/free")


@pytest.mark.parametrize(
    "flag",
    [
        "--agent=Billing",
        "--agent=*",
        "--agent=bill*",
        "--host=*",
        "--host=*.example.com",
        "--rule=Free-Orders",
        "--rule=*",
        "--rule=free-*",
    ],
)
def test_a_scope_whose_meaning_is_plain_stops_what_was_meant(product, flag):
    done = product.cli("kill", flag)

    assert write(product).headers.get("holdshort-status") == "killed"
    assert (done.returncode, done.stderr) == (0, "")
    product.origin.assert_untouched()


@pytest.mark.parametrize("flag", ["--agent=support", "--rule=stripe.*", "--host=api.stripe.com"])
def test_a_known_name_that_is_idle_is_no_mistake_and_stops_nothing_else(product, flag):
    done = product.cli("kill", flag)

    assert (done.returncode, done.stderr) == (0, "")
    assert write(product).is_success


@pytest.mark.parametrize(
    ("flag", "offered", "code"),
    [
        ("--agent=biling", "billing, support.", 9),
        ("--agent=suport", "support, billing.", 9),
        ("--agent=sales-*", "", 9),
        ("--rule=free-order", "free-orders", 9),
        ("--rule=stripe", "stripe.*", 9),
        ("--host=shop.exmaple.com", "shop.example.com", 0),
    ],
)
def test_a_name_that_matches_nothing_is_told_with_the_nearest(product, flag, offered, code):
    for _ in range(2):  # or the first kill's own event could make the name known
        done = product.cli("kill", flag)

        assert done.returncode == code
        assert "may stop nothing" in done.stderr
        assert f"nearest first: {offered}" in done.stderr
    assert ("MATCHES NOTHING KNOWN" in product.cli("status").stdout) == bool(code)


def test_review_marks_a_kill_that_matches_nothing_and_shows_one_that_acts_apart(product):
    product.admin.kill(agent="biling").raise_for_status()
    signed_in = {"HOLDSHORT_URL": product.admin_url, "HOLDSHORT_TOKEN": product.admin.token}

    with Terminal("review", **signed_in) as terminal:
        terminal.wait_for("KILL MATCHES NOTHING KNOWN  writes by agent biling")
        assert "KILL IN FORCE" not in terminal.text

        product.admin.kill(agent="billing").raise_for_status()
        terminal.wait_for("KILL IN FORCE  writes by agent billing", "NOTHING KNOWN")


def test_a_kill_of_an_agent_that_is_still_to_come_stops_it(product):
    kill = json.loads(product.cli("kill", "--agent=newcomer", "--json").stdout)
    assert [each["given"] for each in kill["unmatched"]] == ["newcomer"]

    token = product.person("agent", "newcomer").token
    with product.client() as agent, product.client() as newcomer:
        assert agent.post("https://shop.example.com/free").is_success
        as_newcomer = {"Proxy-Authorization": f"Bearer {token}"}
        refused = newcomer.post("http://shop.example.com/free", headers=as_newcomer)

    assert refused.headers["holdshort-status"] == "killed"
    assert product.admin.get("/v1/status").json()["unmatched_kills"] == []
    product.revoke("newcomer")
