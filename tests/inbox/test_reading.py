"""A minimum reading time and the daily cap, from the real product to the inbox and the terminal."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.inbox import SHOP
from tests.support.origin import Origin
from tests.support.product import Product, cli
from tests.support.terminal import Terminal

GRANT = {"agent": "other", "rule": "default", "host": "a.test", "duration": "1h", "count": 1}
POLICY = """
review: {daily_cap: 1}
rules:
  - {match: {path: /slow}, min_reading: 10m}
  - match: {path: /orders/**}
    min_reading: 3s
    approvers: {group: finance}
    escalate: {after: 1h, to: leads}
"""


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reading")
    with Origin() as origin, Product(folder, origin, policy=POLICY) as product:
        yield product


def test_the_terminal_explains_the_wait_and_counts_down(product, agent, background, people):
    call = background(agent.post, f"{SHOP}/slow")
    hold = people["auditor-1"].wait_for_hold("/slow")
    signed_in = {"HOLDSHORT_URL": product.admin_url, "HOLDSHORT_TOKEN": people["leaver"].token}

    refused = cli("approve", hold["id"], **signed_in)

    assert refused.returncode
    assert "needs 10m of reading" in refused.stderr
    with Terminal("review", **signed_in) as terminal:
        terminal.wait_for("Keep reading: you can approve in 59", "you have 1 approval left")
    people["leaver"].reject(hold)
    call.result()


def test_the_inbox_counts_down_and_the_cap_then_escalates(origin, agent, background, people, inbox):
    call = background(agent.post, f"{SHOP}/orders/1")
    hold = people["auditor-1"].wait_for_hold("/orders/1")
    page = inbox("approver-1").load(f"/#/holds/{hold['id']}").page
    button = page.locator("button.approve")
    expect(button).to_have_text(re.compile(r"Approve in \ds"))
    expect(page.locator(".standing")).to_contain_text("reading time. You have 1 approval left")
    expect(button).to_have_text("Approve")
    assert origin.requests == []

    button.click()

    assert call.result().status_code == 200
    expect(page.get_by_text(re.compile(r"\ds after opening it"))).to_be_visible()
    people["approver-2"].post("/v1/grants", **GRANT).raise_for_status()
    call = background(agent.post, f"{SHOP}/orders/2")
    second = people["auditor-1"].wait_for_hold("/orders/2")
    page.goto(page.url.replace(hold["id"], second["id"]))
    expect(page.get_by_text("Escalated to leads.")).to_be_visible()
    expect(page.locator(".standing")).to_contain_text("reached the daily cap")
    expect(button).to_have_count(0)
    people["approver-1"].reject(second)
    call.result()
