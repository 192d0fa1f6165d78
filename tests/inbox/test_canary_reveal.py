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
