"""The Vigilance view, a drill, and the report of both, in Chromium."""

import re

from playwright.sync_api import expect

from holdshort.audit.keys import PUBLIC_FILE
from tests.support.history import DAY, History
from tests.support.inbox import PHONE, write_beside

MARKUP = "<img src=x>\u202e"


def story(tx):
    past = History(tx)
    past.now = past.now // DAY * DAY - 2 * DAY
    for _ in range(20):
        hold = past.hold()
        past.decide(hold, "approver-1", reads=1)
    past.decide(past.canary(hold), "approver-1", reads=1)
    past.now += DAY
    past.decide(past.hold(MARKUP), "approver-2", approve=False, reads=30)


def test_charts_are_read_by_key_and_by_table_and_an_approver_sees_only_their_own(product, inbox):
    page = inbox("auditor-1").load("/#/vigilance").page
    expect(page.get_by_text("Nothing to chart")).to_be_visible()
    write_beside(product, story)
    page.get_by_role("button", name="Refresh").click()

    expect(page.locator(".tiles")).to_contain_text(re.compile(r"1 of 195% interval: 21%\sto\s100%"))
    warning = page.get_by_role("note").filter(has_text='"orders" is always approved')
    warning.get_by_text("The change to the policy").click()
    expect(warning.locator("pre")).to_contain_text("tier: 0")

    reading = page.get_by_role("figure", name="Reading time")
    reading.locator(".plot").focus()
    expect(reading.locator(".readout")).to_contain_text("30 s · 1 timed")
    page.keyboard.press("ArrowLeft")
    expect(reading.locator(".readout")).to_contain_text("1 s · 20 timed")
    slow, quick = (reading.locator(f".slot .{dot}").bounding_box() for dot in ("few", "dot"))
    assert (slow["x"] > quick["x"], slow["y"] < quick["y"]) == (True, True)

    page.get_by_label("By period").press("ArrowRight")
    reading.get_by_text("Table").click()
    expect(reading.get_by_role("rowheader")).to_have_text(["orders", r"<img src=x>\u202e"])
    page.get_by_label("By person").check()
    expect(reading.locator(".slot bdi")).to_have_text(["approver-1", "approver-2"])
    page.get_by_label("Last").select_option("24 hours")
    expect(page.locator(".tiles")).not_to_contain_text("20 approved")

    phone = inbox("approver-2", **PHONE, color_scheme="dark").load("/#/vigilance")
    phone.page.get_by_label("By person").check()
    expect(phone.page.locator(".chart").first.locator(".slot bdi")).to_have_text(["approver-2"])
    expect(phone.button("Kill")).to_be_in_viewport(ratio=1)
    assert phone.page.locator(".scroll").evaluate("e => e.scrollWidth <= e.clientWidth")


def test_a_drill_stops_writes_and_is_in_a_signed_report(product, origin, agent, inbox, tmp_path):
    desk = inbox("operator-1")
    desk.button("Kill").click()
    desk.dialog.get_by_label("Record it as a drill").check()
    desk.confirm("Kill now", "From the inbox")
    expect(desk.banner).to_contain_text("in a drill by operator-1")
    assert agent.post("https://shop.example.com/orders").headers["Holdshort-Status"] == "killed"
    assert "all writes (a drill)" in product.cli("kill", "--drill").stdout
    product.admin.post("/v1/resume", all=True, reason="Done").raise_for_status()
    assert origin.seen() == []

    desk.page.goto("about:blank")
    product.stop()
    log, file = product.data_dir.parent / "stdout", tmp_path / "report.html"
    signed = ["--public-key", product.data_dir / PUBLIC_FILE, "--checkpoints", log]
    made = product.cli("report", "--data-dir", product.data_dir, "-o", file, *signed)
    product.start()
    assert made.returncode == 0, made.stderr

    desk.page.goto(file.as_uri())
    expect(desk.page.locator("header")).to_contain_text("0 kills, and 2 drills")
    # Its colour shows that the page's own content security policy admits its stylesheet.
    status = desk.page.locator(".status", has_text="signed checkpoints vouch for")
    expect(status).to_have_css("color", "rgb(18, 100, 58)")
