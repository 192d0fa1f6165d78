"""The rest of a task in the inbox, judged by what the origin receives."""

import pytest
from playwright.sync_api import expect

from tests.support.inbox import PHONE, SHOP

APPROVE_TASK = "Approve, and the rest of this task"


@pytest.fixture
def call(agent, unique):
    """Make a request that does not wait. Returns its hold, or None if it passed."""

    def call(name, method="PUT"):
        url = f"{SHOP}/{unique}/docs/{name}"
        reply = agent.request(method, url, content=name, headers={"Holdshort-Wait": "0"})
        return None if reply.status_code == 200 else {"id": reply.headers["Holdshort-Hold"]}

    return call


def received(origin):
    return [(each.method, each.path.rpartition("/")[2]) for each in origin.requests]


def test_one_click_approves_a_task_which_is_seen_live_and_stopped(inbox, call, origin, admin):
    hold = admin.hold(call("a"))
    desk = inbox("approver-1")
    desk.open(hold)
    expect(desk.decision).to_contain_text(hold["task"]["sentence"])
    desk.decision.get_by_label("Reason").fill("Publishing")

    desk.button(APPROVE_TASK).click()

    task = desk.hold.get_by_role("region", name="Task")
    expect(task).to_contain_text("by approver-1: Publishing")
    stop = desk.button("Stop this task").bounding_box()
    assert [call(name) for name in "abc"] == [None] * 3
    expect(task.get_by_role("listitem")).to_contain_text(["docs/c", "docs/b"])
    expect(task.get_by_role("listitem").first).to_contain_text("sent")
    assert desk.button("Stop this task").bounding_box() == stop

    auditor = inbox("auditor-1").load("/#/grants")
    auditor.page.get_by_role("link", name="docs/b").click()
    expect(auditor.hold).to_contain_text("Released by this task")
    expect(auditor.hold).to_contain_text("by approver-1: Publishing")
    expect(auditor.button("Stop this task")).to_have_count(0)

    desk.button("Stop this task").click()

    expect(auditor.hold.get_by_role("region", name="Task")).to_contain_text("revoked")
    assert call("d")
    assert received(origin) == [("PUT", name) for name in "abc"]


def test_bounds_that_are_changed_on_a_phone_are_the_ones_in_force(inbox, call, origin, admin):
    hold = admin.hold(call("a"))
    phone = inbox("approver-1", **PHONE)
    phone.open(hold)
    phone.button("Change…").tap()
    approve = phone.dialog.get_by_role("button", name=APPROVE_TASK)
    phone.dialog.get_by_label("Number of requests").fill("2")
    phone.dialog.get_by_label("Delete").check()
    phone.dialog.get_by_label("Duration").fill("5000")
    approve.tap()
    expect(phone.dialog.get_by_role("alert")).not_to_be_empty()
    assert admin.hold(hold)["decisions"] == []

    phone.dialog.get_by_label("Duration").fill("7")
    approve.tap()

    task = phone.hold.get_by_role("region", name="Task")
    expect(task).to_contain_text("for 7 minutes")
    assert [bool(call(*each)) for each in (("b", "DELETE"), "c", "d")] == [False, False, True]
    expect(task).to_contain_text("2 of 2 used")
    assert received(origin) == [("DELETE", "b"), ("PUT", "c")]
    assert phone.page.evaluate("document.documentElement.scrollWidth") == 375


def test_no_task_is_offered_at_tier_2(inbox, agent, admin):
    reply = agent.delete(f"{SHOP}/customers", headers={"Holdshort-Wait": "0"})
    desk = inbox("approver-1")

    desk.open(admin.hold({"id": reply.headers["Holdshort-Hold"]}))

    expect(desk.button("Approve")).to_be_visible()
    expect(desk.decision.get_by_text("rest of this task")).to_be_hidden()
