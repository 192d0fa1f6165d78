"""People at the inbox, with holds that an agent made. Judged by what the agent is told."""

import re
from functools import partial

import pytest
from playwright.sync_api import expect

from holdshort.core.holds.agent_statement import Question
from tests.support.asking import (
    ACTIVE,
    ESCAPED,
    HOSTILE,
    Asker,
    hostile_ask,
    hostile_question,
    inquire,
)
from tests.support.inbox import PHONE, SHOP, write_beside


@pytest.fixture
def asker(product, unique):
    return Asker(product, unique)


def field(desk, title):
    return desk.hold.locator(".asked", has_text=title)


def send_by_keyboard(desk):
    expect(desk.button("Send answer")).to_be_enabled()
    desk.page.keyboard.press("Control+Enter")


def test_a_described_action_is_the_agents_word_and_releases_nothing(inbox, asker, origin):
    hold = asker.approval()
    desk = inbox("approver-1")
    expect(desk.row(hold)).to_contain_text("Describes “Drop the staging database”")

    desk.open(hold)

    expect(desk.hold.locator("h2")).to_have_text("An action that the agent describes")
    expect(desk.hold.locator(".callout")).to_contain_text("releases nothing")
    claim = desk.hold.locator(".claim")
    expect(claim.locator("dt")).to_have_text("Action Risk Context Run Task Session".split())
    expect(claim).to_contain_text(re.compile("unverified.*Drop.*lost.*tables: 14.*tidy-up"))
    expect(desk.button("Grant…")).to_have_count(0)
    desk.button("Approve").click()
    expect(desk.decision).to_contain_text("nothing was released")
    assert asker.view(hold)["state"] == "closed"
    origin.assert_untouched()


def test_a_request_asked_ahead_has_the_agents_words_only_as_claims(inbox, asker, agent, origin):
    request = {"method": "POST", "url": f"{SHOP}/orders/7", "body": {"qty": 2}}
    hold = asker.approval(request=request)
    desk = inbox("approver-1")

    desk.open(hold)

    expect(desk.hold.locator("h2")).to_contain_text("/orders/7")
    expect(desk.hold.locator(".claim")).to_contain_text("Drop the staging database")
    expect(desk.page.get_by_text("Drop the staging database")).to_have_count(1)
    desk.button("Approve").click()
    expect(desk.decision).to_contain_text("not sent yet")
    assert agent.post(request["url"], json=request["body"]).status_code == 200
    assert origin.seen() == ["POST /orders/7"]


def test_a_form_is_filled_by_keyboard_and_shows_errors_beside_their_fields(inbox, asker):
    hold = asker.question()
    desk = inbox("approver-1")
    keyboard = desk.page.keyboard
    desk.open(hold)
    expect(desk.decision).to_contain_text("Never give a password")
    expect(desk.button("Approve")).to_have_count(0)

    keyboard.press("a")
    keyboard.press("Tab")
    keyboard.type("91\n")
    send_by_keyboard(desk)
    expect(field(desk, "Region")).to_contain_text("This needs an answer")
    expect(field(desk, "Days")).to_contain_text("It must be from 1 to 90")
    for key in ("ArrowDown", "Tab", "3", "0", "Tab", "x"):
        keyboard.press(key)
    send_by_keyboard(desk)
    expect(field(desk, "Who to tell").locator(".problem")).to_contain_text("email address")
    expect(desk.hold.get_by_label("Who to tell")).to_be_focused()
    assert asker.view(hold)["state"] == "pending"
    keyboard.type("@example.com")
    send_by_keyboard(desk)

    expect(desk.hold.locator(".answer")).to_contain_text("America")
    content = {"region": "us", "days": 30, "notify": "x@example.com"}
    assert asker.view(hold)["answer"] == {
        "action": "accept",
        "content": {**content, "parts": ["orders"], "compress": True},
    }


def test_a_draft_outlives_live_updates_another_hold_and_a_withdrawal(inbox, asker, admin):
    hold = asker.question(schema=None)
    desk = inbox("approver-1")
    desk.open(hold)
    text = desk.hold.get_by_role("textbox")
    text.fill("The first")

    other = asker.approval()
    admin.kill()
    expect(desk.page).to_have_title(re.compile("^KILLED"))
    admin.resume()
    expect(desk.page).to_have_title("(2) Holdshort")
    expect(text).to_be_focused()
    desk.open(other)
    desk.open(hold)
    expect(text).to_have_value("The first")
    asker.withdraw(hold)

    expect(desk.decision).to_contain_text("withdrawn")
    expect(text).to_be_disabled()
    expect(text).to_have_value("The first")


def test_dates_numbers_and_choices_are_sent_from_a_phone(inbox, asker):
    properties = {
        "day": {"type": "string", "format": "date"},
        "time": {"type": "string", "format": "date-time", "default": "2030-01-31T09:00:00Z"},
        "share": {"type": "number"},
        "sure": {"type": "boolean"},
        "left": {"type": "string", "enum": ["x" * 200, "y"], "default": "y"},
    }
    hold = asker.question(schema={"type": "object", "properties": properties})
    phone = inbox("approver-1", **PHONE, timezone_id="Asia/Tokyo")
    phone.open(hold)

    assert phone.hold.evaluate("article => article.scrollWidth") == 375
    expect(phone.hold.get_by_label("time")).to_have_value("2030-01-31T18:00")
    phone.hold.get_by_label("day").fill("2030-02-01")
    phone.hold.get_by_label("share").fill("-0.5")
    field(phone, "sure").get_by_label("No", exact=True).tap()
    field(phone, "left").get_by_label("No answer").tap()
    phone.button("Send answer").tap()

    expect(phone.decision).to_contain_text("Answered")
    content = {
        "day": "2030-02-01",
        "time": "2030-01-31T09:00:00.000Z",
        "share": -0.5,
        "sure": False,
    }
    assert asker.view(hold)["answer"]["content"] == content


@pytest.mark.parametrize(
    ("key", "verb", "reason", "action"),
    [
        ("r", "Decline", "", "decline"),
        ("r", "Decline", "Ask the owner", "decline"),
        ("x", "Cancel the question", "", "cancel"),
    ],
)
def test_a_question_is_declined_or_cancelled(inbox, asker, admin, key, verb, reason, action):
    hold = asker.question()
    desk = inbox("approver-1")
    desk.open(hold)
    expect(desk.button("Send answer")).to_be_enabled()

    desk.page.keyboard.press(key)
    desk.page.keyboard.type(reason)
    desk.dialog.get_by_role("button", name=verb).click()

    expect(desk.decision).to_contain_text(verb.split()[0])
    expect(desk.button("Send answer")).to_have_count(0)
    assert asker.view(hold)["answer"] == {"action": action, "content": None}
    assert [each["reason"] for each in admin.hold(hold)["decisions"]] == [reason or None]


def test_a_servers_question_names_it_and_with_no_fields_is_just_accepted(inbox, asker, product):
    question = Question("Empty the bin?", {"properties": {}}, asked_by="mcp.example.com")
    hold = {"id": write_beside(product, partial(inquire, question=question)).id}
    desk = inbox("approver-1")

    desk.row(hold).click()

    expect(desk.hold.locator(".claim h3")).to_have_text("The MCP server at mcp.example.com asks")
    expect(desk.decision).to_contain_text("goes to that server and the agent")
    desk.button("Accept").click()
    expect(desk.decision).to_contain_text("Answered")
    assert asker.view(hold)["answer"] == {"action": "accept", "content": {}}


def test_an_auditor_reads_a_form_and_cannot_fill_it(inbox, asker):
    hold = asker.question()
    desk = inbox("auditor-1")

    desk.open(hold)

    expect(desk.hold.get_by_label("Days to keep")).to_be_disabled()
    expect(desk.decision.get_by_role("button")).to_have_count(0)


def test_hostile_text_in_every_new_field_shows_as_text(inbox, asker):
    described, question = asker.approval(hostile_ask()), asker.question(hostile_question())
    desk = inbox("approver-1")

    def check(times):
        assert desk.hold.locator(".claim").first.text_content().count(ESCAPED) == times
        expect(desk.page.locator("body script, main img")).to_have_count(0)
        assert not set(desk.page.content()) & ACTIVE

    desk.open(described)
    check(6)
    desk.open(question)
    check(9)
    expect(desk.hold.get_by_role("textbox")).to_have_value("")
    desk.hold.get_by_role("radio").check()
    desk.button("Send answer").click()

    expect(desk.hold.locator(".answer")).to_contain_text(ESCAPED)
    check(9)
    assert asker.view(question)["answer"]["content"] == {"__proto__": HOSTILE}
