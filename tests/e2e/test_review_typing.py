"""In `review`, text that was meant for a prompt never acts as commands."""

import random

import pytest

from holdshort.cli.review.session import SETTLE_SECONDS
from tests.support.terminal import Terminal
from tests.support.typists import prose

READING = SETTLE_SECONDS + 0.3
ENTER, ESCAPE, CLEAR = "\r", "\x1b", "\x15"
KEYS_OFF = "Keys are off"


@pytest.fixture
def ask(agent, unique):
    def ask(name):
        url = f"https://shop.example.com/{unique}/{name}"
        return {"id": agent.post(url, headers={"Holdshort-Wait": "0"}).headers["Holdshort-Hold"]}

    return ask


@pytest.fixture
def holds(ask):
    return [ask(name) for name in "abc"]


@pytest.fixture
def terminal(product, holds):
    """With the first hold read."""
    signed_in = {"HOLDSHORT_URL": product.admin_url, "HOLDSHORT_TOKEN": product.admin.token}
    with Terminal("review", **signed_in) as terminal:
        terminal.wait_for("1 of 3", "Verdict")
        terminal.watch(READING)
        yield terminal


def reasons(admin, holds):
    return [[each["reason"] for each in admin.hold(hold)["decisions"]] for hold in holds]


def type_slowly(terminal, *pieces):
    for piece in pieces:
        terminal.press(piece)
        terminal.watch(READING)


def test_a_slow_second_line_of_a_reason_decides_nothing(terminal, holds, admin):
    terminal.converse(("r reject", "r"), ("Enter rejects", "Too much" + ENTER))
    terminal.wait_for("Rejected")

    type_slowly(terminal, "n", "a", "me is wrong" + ENTER)

    assert reasons(admin, holds) == [["Too much"], [], []]
    terminal.wait_for("1 of 3", KEYS_OFF)


def test_a_reason_for_a_prompt_that_did_not_open_decides_nothing(terminal, holds, admin):
    admin.reject(holds[0], "Mine").raise_for_status()
    terminal.wait_for("State        rejected")

    type_slowly(terminal, "r", "n", "a", "me is wrong" + ENTER)

    assert reasons(admin, holds) == [["Mine"], [], []]
    terminal.wait_for("1 of 3", KEYS_OFF)


def test_a_task_takes_enter_alone_and_the_bounds_that_were_typed(terminal, holds, admin):
    terminal.converse(("t and the rest", "t"), ("↑ changes this", "icket matches" + ENTER * 2))
    terminal.wait_for("Only Enter alone")
    assert reasons(admin, holds) == [[], [], []]

    terminal.converse(
        ("↑ changes this", f"{ESCAPE}[A"),
        ("Field 1 of 5", "1" + ENTER),
        ("Field 2 of 5", ENTER),
        ("Field 3 of 5", "soon" + ENTER),
        ("is not a duration", CLEAR + "90s" + ENTER),
        ("Field 4 of 5", ENTER),
        ("Field 5 of 5", "Restock" + ENTER),
        ("Up to 1 request (write)", ENTER),
    )

    terminal.wait_for("and the rest of its task.")
    (task,) = admin.get("/v1/grants", hold=holds[0]["id"]).json()["grants"]
    assert (task["kind"], task["count"], task["reason"]) == ("task", 1, "Restock")
    assert "90 seconds" in task["sentence"]


def test_keys_that_begin_with_the_byte_of_esc_do_not_leave_a_prompt(terminal, holds, admin):
    word_back, unknown = f"{ESCAPE}b", f"{ESCAPE}j"
    terminal.converse(("r reject", "r"), ("Enter rejects", "Too much" + word_back + unknown))

    terminal.press("very " + ENTER)

    terminal.wait_for("Rejected")
    assert reasons(admin, holds) == [["Too very much"], [], []]


def test_text_that_is_pasted_at_the_list_decides_nothing(terminal, holds, admin):
    marked = f"{ESCAPE}[200~a{ENTER}{ESCAPE}[201~"
    for pasted in (f"amount is wrong{ENTER}", f"quite wrong{ENTER}", marked):
        terminal.converse(("a approve", pasted), (KEYS_OFF, ESCAPE))

    terminal.wait_for("a approve")
    assert reasons(admin, holds) == [[], [], []]


def test_random_typing_decides_no_other_hold_while_holds_come_and_go(terminal, holds, ask, admin):
    chance, left = random.Random(1), []
    terminal.converse(("a approve", "a"), ("Enter approves", ""))

    for number, text in enumerate(prose(chance, pieces=24)):
        for character in text[0], text[1:]:
            terminal.press(character)
            terminal.watch(READING if character in ("j", "k", "n") else 0.02)
        terminal.press(chance.choice([ENTER, ENTER, "\t", CLEAR, f"{ESCAPE}f", ""]))
        if chance.random() < 0.3:
            holds.append(ask(number))
            left.append(holds.pop(chance.randrange(1, len(holds))))
            admin.reject(left[-1], "Mine").raise_for_status()

    terminal.wait_for(f"{holds[0]['id']}, 1 of", f"Approved {holds[0]['id']}", KEYS_OFF)
    assert reasons(admin, holds[1:] + left) == [[], []] + [["Mine"]] * len(left)
