"""Several holds at once, in the inbox and at the command line, judged by what the origin gets."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.asking import Asker
from tests.support.history import History
from tests.support.inbox import PHONE, POLICY, SHOP, write_beside
from tests.support.origin import Origin
from tests.support.product import Product, cli
from tests.support.waiting import PATIENCE, eventually

NO_WAIT = {"Holdshort-Wait": "0"}
SLOW = "  - {name: slow, match: {path: /slow/**}, min_reading: 10m}\n"


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alike")
    with Origin() as origin, Product(folder, origin, policy=POLICY + SLOW) as product:
        yield product


@pytest.fixture
def ask(agent, unique):
    """Opens a hold, and returns its id."""

    def ask(path="/orders/new", **fields):
        reply = agent.post(f"{SHOP}{path}?run={unique}", json=fields, headers=NO_WAIT)
        return reply.headers["Holdshort-Hold"]

    return ask


def open_group(desk):
    desk.page.locator("a.row.group").click()
    expect(desk.hold).to_contain_text("holds that are alike")
    return desk


def state(admin, hold_id):
    return {each["id"]: each["state"] for each in admin.holds()}[hold_id]


def test_one_click_sends_the_ticked_holds_and_no_other(
    inbox, agent, admin, origin, background, product, unique
):
    def send(qty):
        call = background(agent.post, f"{SHOP}/orders/{unique}", json={"qty": qty})
        eventually(lambda: len(admin.holds_on(unique)) > len(calls), "its hold")
        calls[qty] = call

    calls = {}
    for qty in (3, 4, 5, 6, 7, 900):
        send(qty)
    desk = open_group(inbox("approver-1"))
    expect(desk.page.get_by_role("region", name="Set apart")).to_contain_text("900, where 5")
    listed = desk.page.get_by_role("region", name="What differs").get_by_role("listitem")
    expect(listed.locator("dd")).to_have_text(["3", "4", "5", "6", "7"])

    listed.nth(1).get_by_role("checkbox").click()
    listed.first.get_by_role("link").click()
    expect(desk.hold).to_contain_text("Digest")
    desk.page.go_back()
    expect(desk.button("Approve 4")).to_be_visible()
    admin.reject(admin.holds(state="pending", order="oldest")[2])
    send(8)
    expect(desk.decision).to_contain_text("1 more is waiting, not included")
    desk.button("Approve 3").click()

    expect(desk.decision).to_contain_text("Approved 3 holds.")
    assert [calls[qty].result(PATIENCE).status_code for qty in (3, 6, 7)] == [200] * 3
    assert sorted(json.loads(each.body)["qty"] for each in origin.requests) == [3, 6, 7]
    assert len(admin.holds(state="pending")) == 3
    events = [each for each in product.audit() if each["type"] == "hold.approved"][-3:]
    assert len({(each["batch"], each["batch_size"], "reading_ms" in each) for each in events}) == 1
    assert (events[0]["batch_size"], "reading_ms" in events[0]) == (3, True)
    assert cli("audit", "replay", "--data-dir", product.data_dir).returncode == 0

    desk.button("Refresh").click()
    expect(listed.locator("dd")).to_have_text(["4", "8"])
    expect(desk.button("Approve 1")).to_be_visible()


def test_a_quorum_needs_each_person(inbox, ask, admin):
    holds = [ask("/payouts", amount=amount) for amount in (5, 6, 7, 8)]
    first, second = open_group(inbox("approver-1")), open_group(inbox("approver-2"))

    first.button("Approve 4").click()

    expect(first.decision).to_contain_text("is recorded, and more are needed")
    expect(first.button("Approve 0")).to_be_disabled()
    assert {state(admin, each) for each in holds} == {"pending"}
    second.button("Approve 4").click()
    expect(second.decision).to_contain_text("Approved 4 holds.")


def test_comparing_starts_no_reading_time_but_a_phone_can_reject_them_all(inbox, ask, people):
    holds = [ask(f"/slow/{number}") for number in range(4)]
    phone = open_group(inbox("approver-1", **PHONE))
    expect(phone.hold.get_by_text("It needs 10m of reading on its own.")).to_have_count(4)
    assert phone.hold.evaluate("e => e.scrollWidth <= e.clientWidth")
    named = [{"id": each["id"], "digest": each["digest"]} for each in people["leaver"].holds()[:4]]

    results = people["approver-1"].post("/v1/holds/approve", holds=named).json()["results"]

    assert all("you have not opened it" in each["detail"] for each in results)
    phone.button("Reject…").tap()
    phone.confirm("Reject", "It is looping")
    assert {state(people["leaver"], each) for each in holds} == {"rejected"}


def test_typed_text_neither_decides_nor_ticks_a_box(inbox, ask, admin):
    holds = [ask(qty=qty) for qty in (3, 4, 5, 6)]
    desk = open_group(inbox("approver-1"))
    keyboard = desk.page.keyboard
    expect(desk.button("Approve 4")).to_be_enabled()

    desk.hold.get_by_role("checkbox").first.click()
    keyboard.type("a rare jack\n")
    keyboard.press("Control+Enter")

    expect(desk.page.get_by_text("Keys are off while you type")).to_be_visible()
    expect(desk.dialog).to_have_count(0)
    posted = [each.url for each in desk.requests if each.method == "POST"]
    assert [url for url in posted if "/session/" not in url] == []
    keyboard.press("Escape")
    keyboard.type("aRestock, jk r\n")
    keyboard.press("Control+Enter")
    expect(desk.decision).to_contain_text("Approved 3 holds.")
    assert [state(admin, each) for each in holds] == ["pending", *["approved"] * 3]
    assert admin.hold({"id": holds[1]})["decisions"][0]["reason"] == "Restock, jk r"


def test_a_group_forms_without_moving_a_row_and_the_filter_hides_other_agents(inbox, ask, product):
    desk = inbox("approver-1")
    holds = [{"id": ask(qty=qty)} for qty in (3, 4, 5)]
    expect(desk.rows).to_have_count(3)
    place = desk.row(holds[2]).bounding_box()

    for qty in (6, 7, 8):
        ask(qty=qty)

    expect(desk.rows.last).to_contain_text("and 5 more alike")
    assert (desk.rows.count(), desk.rows.nth(2).bounding_box()) == (4, place)
    expect(desk.rows.filter(has_text="ended")).to_have_count(0)
    write_beside(product, lambda tx: History(tx).hold(agent="other"))
    ask(qty=9)
    desk.page.get_by_label("Whose holds").select_option("other")
    expect(desk.rows).to_have_text([re.compile("other → shop")])
    expect(desk.page.get_by_text("The filter hides 7 holds of other agents.")).to_be_visible()
    expect(desk.page).to_have_title("(8) Holdshort")


def test_the_command_line_decides_several_and_says_which_it_could_not(product, ask, admin, agent):
    one, two, three, four = (ask(qty=qty) for qty in (3, 4, 5, 6))
    admin.reject({"id": two})

    assert product.cli("approve", one, "h_mistyped").returncode == 5
    assert product.cli("approve", one, three, "--digest", "d").returncode == 2
    assert product.cli("approve", one, three, "--digest", "d", "--digest", "e").returncode == 6
    assert product.cli("reject", one, three, "--reason", "No", "--suggest", "{}").returncode == 2
    assert product.cli("approve", one, three, "--task").returncode == 2
    assert state(admin, one) == "pending"
    partly = product.cli("approve", one, two)
    rejected = product.cli("reject", three, four, "--reason", "Too many", "--json")

    assert (partly.returncode, f"Approved {one}" in partly.stdout) == (6, True)
    assert f"Hold {two} is already rejected" in partly.stderr
    assert [each["hold"]["state"] for each in json.loads(rejected.stdout)["results"]] == [
        "rejected"
    ] * 2
    assert "unopened, as one of 2 at once" in product.cli("show", one).stdout


def test_a_question_is_not_decided_with_others(product, admin, unique):
    Asker(product, unique).question()
    named = [{"id": each["id"], "digest": each["digest"]} for each in admin.holds(state="pending")]

    for verb in ("approve", "reject"):
        (result,) = admin.post(f"/v1/holds/{verb}", holds=named, reason="No.").json()["results"]
        assert (result["status"], "is a question" in result["detail"]) == (409, True)


def test_a_canary_is_listed_as_any_hold_and_leaks_with_its_batch(inbox, product, admin):
    def story(tx):
        past = History(tx)
        real = [past.hold(summary=f"Order {count} chairs") for count in (11, 12, 13)]
        return past.canary(real[0]).id

    canary = write_beside(product, story)
    desk = open_group(inbox("approver-1"))
    expect(desk.hold).to_contain_text("Order 1,200 chairs")
    assert "canary" not in desk.page.content().lower()

    desk.button("Approve 4").click()

    expect(desk.decision).to_contain_text("Approved 3 holds. No harm done: this was a canary")
    assert admin.hold({"id": canary})["canary"]["caught"] is False
