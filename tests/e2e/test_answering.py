"""Holds that an agent made, in a terminal. Judged by what the agent is told."""

import json
from subprocess import CompletedProcess

import pytest

from holdshort.cli.main import main
from holdshort.cli.review.session import SETTLE_SECONDS
from tests.support.asking import ESCAPED, Asker, hostile_ask, hostile_question
from tests.support.terminal import Terminal

READING = SETTLE_SECONDS + 0.3
ENTER, ESCAPE, UP, CLEAR, INTERRUPT = "\r", "\x1b", "\x1b[A", "\x15", "\x03"
ANSWER = {"region": "us", "days": 30, "notify": "x@example.com", "parts": ["orders", "notes"]}


@pytest.fixture
def asker(product, unique):
    return Asker(product, unique)


@pytest.fixture
def signed_in(product):
    return {"HOLDSHORT_URL": product.admin_url, "HOLDSHORT_TOKEN": product.admin.token}


@pytest.fixture
def run(signed_in, monkeypatch, capsys):
    """A command with no terminal, in this process: a new one costs more than the command does."""
    for name, value in signed_in.items():
        monkeypatch.setenv(name, value)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["holdshort", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        return CompletedProcess(arguments, ended.value.code, *capsys.readouterr())

    return run


def test_a_described_action_is_shown_as_the_agents_word(run, asker):
    hold = asker.approval()

    shown = run("show", hold["id"]).stdout
    done = run("approve", hold["id"]).stdout

    assert "The agent says (unverified):\n  | Action    Drop the staging database\n" in shown
    assert shown.count("Drop the staging") == 1
    assert "  | Context   database: staging-2\n  |           tables: 14\n" in shown
    assert "(unverified) tidy-up" in shown
    assert "releases nothing" in shown
    assert "nothing was released" in done


def test_a_script_answers_by_flags_and_is_told_which_field_is_wrong(run, asker):
    hold = asker.question()
    settings = "region=us days=30 notify=x@example.com parts=orders parts=notes".split()

    unsaid = run("answer", hold["id"])
    wrong = run("answer", hold["id"], "--content", '{"region": "eu", "days": 91}')
    done = run("answer", hold["id"], "--json", *(f"--set={each}" for each in settings))

    assert (unsaid.returncode, wrong.returncode) == (2, 2)
    assert "days" in wrong.stderr
    assert json.loads(done.stdout)["state"] == "answered"
    assert asker.view(hold)["answer"] == {"action": "accept", "content": ANSWER}
    assert run("answer", hold["id"], "--cancel").returncode == 6


def test_a_script_declines_or_cancels_only_a_question_that_has_its_digest(run, asker):
    holds = {"decline": asker.question(), "cancel": asker.question(schema=None)}

    refused = run("answer", holds["decline"]["id"], "--cancel", "--digest", "0" * 64)

    assert refused.returncode == 6
    for action, hold in holds.items():
        run("answer", hold["id"], f"--{action}", "--digest", hold["digest"])
        assert asker.view(hold)["answer"] == {"action": action, "content": None}


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--decline", "--cancel"], "only one of"),
        (["--set", "regoin=eu"], "Names: region, days"),
        (["--set", "days=1", "--set", "days=2"], "given twice"),
        (["--set", "days=soon"], "--set days: Give a whole number"),
        (["--content", "{"], "not JSON"),
        (["--content", "[]"], "must be a JSON object"),
    ],
)
def test_wrong_flags_are_named_and_leave_the_question_open(run, asker, flags, said):
    hold = asker.question()

    done = run("answer", hold["id"], *flags)

    assert (done.returncode, asker.view(hold)["state"]) == (2, "pending")
    assert said in done.stderr


def test_prompts_ask_for_each_field_and_again_only_for_a_wrong_one(asker, signed_in):
    hold = asker.question()

    with Terminal("answer", hold["id"], size=(100, 90), **signed_in) as terminal:
        terminal.converse(
            ("Never give a password", ENTER + "a" + ENTER),
            ("America [us]", ENTER),
            ("This needs an answer", "2" + ENTER),
            ("from 1 to 90", "30" + ENTER),
            ("Who to tell", "x" + ENTER),
            ("refunds", "1, notes" + ENTER),
            ("Compress", "-" + ENTER),
            ("s to send", "s" + ENTER),
            ('"notify" must be', "@example.com" + ENTER),
            ("→ x@example.com", "s" + ENTER),
        )
        assert terminal.finish() == 0

    assert asker.view(hold)["answer"] == {"action": "accept", "content": ANSWER}


def test_leaving_the_prompts_sends_nothing(asker, signed_in):
    hold = asker.question(hostile_question())

    with Terminal("answer", hold["id"], size=(200, 60), **signed_in) as terminal:
        terminal.converse(("a to answer", "a" + ENTER), ("Field 1", "1" + ENTER))
        terminal.converse(("Field 2", ENTER), ("s to send", INTERRUPT))
        assert terminal.finish() == 130

    assert "still open" in terminal.text
    assert f"Default: {ESCAPED}" in terminal.text
    assert not {"\u202e", "\u200b"} & set(terminal.output.decode())
    assert b"\x1b[2J" not in terminal.output
    assert asker.view(hold)["state"] == "pending"


def test_review_answers_cancels_declines_and_approves(asker, signed_in):
    answered = asker.question()
    cancelled, declined = (asker.question(question=each) for each in ("Which one?", "Why not?"))
    described = asker.approval()

    with Terminal("review", **signed_in) as terminal:

        def read(text):
            terminal.wait_for(text)
            terminal.watch(READING)

        read("Never give a password")
        terminal.converse(
            ("a answer", "a"),
            ("Field 1", "1" + ENTER),
            ("Field 2", "many" + ENTER),
            ("Give a whole number", UP),
            ("Field 1", CLEAR + "us" + ENTER + "30" + ENTER),
            ("Field 3", ESCAPE),
            ("Nothing was decided", "a"),
            ("Field 1", ENTER + ENTER + "x" + ENTER + "1,3" + ENTER + "-" + ENTER),
            ("Send this answer", ENTER),
            ('"notify" must be', "@example.com" + ENTER),
            ("→ x@example.com", ENTER),
            (f"Answered {answered['id']}", ESCAPE),
            ("n next", "n"),
        )
        read("Question  Which one?")
        terminal.converse(("x cancel", "x"), ("no choice made?", ENTER))
        terminal.converse((f"Cancelled {cancelled['id']}", ESCAPE), ("n next", "n"))
        read("Question  Why not?")
        terminal.converse(("r decline", "r"), ("Enter declines", ENTER))
        terminal.converse((f"Declined {declined['id']}", ESCAPE), ("n next", "n"))
        read("releases nothing")
        terminal.converse(("a approve", "a"), ("Enter approves", ENTER))
        terminal.wait_for("nothing was released")

    assert asker.view(answered)["answer"]["content"] == ANSWER
    actions = [asker.view(each)["answer"]["action"] for each in (cancelled, declined)]
    assert (actions, asker.view(described)["state"]) == (["cancel", "decline"], "closed")


def test_hostile_text_in_every_new_field_cannot_steer_the_terminal(run, asker):
    holds = asker.approval(hostile_ask()), asker.question(hostile_question())

    shown = [run("show", hold["id"]).stdout for hold in holds]
    listed = run("list").stdout

    assert [text.count(ESCAPED) for text in (*shown, listed)] == [6, 9, 2]
    assert all(text.replace("\n", "").isprintable() for text in (*shown, listed))
