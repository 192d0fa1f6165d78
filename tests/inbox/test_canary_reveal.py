from playwright.sync_api import expect

from tests.support.inbox import SHOP


def test_a_canary_is_revealed_on_approving_it_and_on_asking_for_a_grant(product, agent, inbox):
    headers = {"Holdshort-Wait": "0", "Holdshort-Reason": "Order 3 boxes"}
    agent.post(f"{SHOP}/orders/new", json={"quantity": 3}, headers=headers)
    approved, granted = (
        product.admin.hold(product.admin.post("/v1/canaries").json()) for _ in "12"
    )
    desk = inbox("approver-1")
    desk.open(approved)
    assert "canary" not in desk.page.content().lower()
    desk.button("Approve").click()
    expect(desk.decision).to_contain_text('Its "quantity" was 300, in place of 3.')

    desk.open(granted)
    desk.button("Grant…").click()
    desk.dialog.get_by_role("button", name="Grant").click()
    expect(desk.dialog).to_contain_text("No grant was given.")
    expect(desk.page.locator(".decide")).to_contain_text("this was a canary")
    assert product.admin.get("/v1/grants").json()["grants"] == []


def test_a_fault_that_shows_only_beside_its_twin_needs_no_click(product, agent, inbox):
    for quantity in (7, 700):
        agent.post(f"{SHOP}/orders/twin", json={"qty": quantity}, headers={"Holdshort-Wait": "0"})
    desk = inbox("approver-1")
    desk.open(product.admin.get("/v1/holds").json()["holds"][0])
    expect(desk.hold.locator("del", has_text="7")).to_be_visible()
