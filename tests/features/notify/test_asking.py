"""Messages about holds that an agent made."""

import json
from functools import partial

import pytest

from holdshort.core.gate.verdict_log import VerdictLog
from holdshort.core.holds.agent_statement import Ask, Question, QuestionReply, WorkContext
from holdshort.features.asking import answering
from holdshort.features.plans.planning import Planning
from holdshort.features.plans.requests import plan_of
from tests.support.asking import ACTIVE, ESCAPED, HOSTILE, QUESTION, hostile_question, inquire
from tests.support.desk import APPROVER, order
from tests.support.slack import buttons, click, nodes, signed, words


@pytest.fixture
async def office(office):
    (office.folder / "pager").write_text(f"json://{office.origin.address}/pager")
    channels = {"name": "chat", "slack": "C001"}, {"name": "pager", "apprise": {"file": "pager"}}
    await office.configure(*channels, users={"U001": "approver"})
    await office.token("approver")
    return office


async def announce(office, **said):
    hold = await office.write(partial(inquire, policy=office.policy, **said))
    await office.deliver()
    return hold, office.slack.posts[-1]


async def test_a_plan_reaches_the_channel_of_its_steps_rule_with_its_steps(office):
    await office.configure({"name": "chat", "slack": "C001", "rule": "default"}, users={})
    planning = Planning(
        office.node, VerdictLog(office.node), "agent", Ask("Order", "None"), WorkContext()
    )
    await planning.open(partial(plan_of, [order(b"qty=1"), order(b"qty=2")]))

    await office.deliver()

    for text in ("A plan of 2 steps", "Only the agent's word", "Step 2: POST", "qty=2"):
        assert text in words(office.slack.posts[-1])


async def test_a_described_action_is_quoted_and_approving_it_releases_nothing(office):
    ask = Ask("Drop the database", "It is lost", {"tables": 14})
    hold, post = await announce(office, ask=ask, work=WorkContext(task="tidy-up"))

    assert "approving releases nothing" in words(post)
    assert (
        "(unverified):\nAction: Drop the database\nRisk: It is lost\nContext: tables = 14\n"
        "Task: tidy-up"
    ) in words(post)
    await office.from_slack(signed(click("U001", post, "approve")))
    await office.deliver()
    assert post["text"] == f"Hold {hold.id} was approved, which released nothing"


async def test_a_question_links_to_its_form_and_its_answer_is_not_posted(office):
    question = Question("Where to?", QUESTION["schema"], asked_by="mcp.example.com")
    hold, post = await announce(office, question=question)

    assert "The MCP server at mcp.example.com asks (unverified):\nQuestion: Where to?" in words(
        post
    )
    assert [each["url"] for each in buttons(post).values()] == [
        f"https://inbox.example.com/#/holds/{hold.id}"
    ]
    assert json.loads(office.tries("pager")[0].body)["title"] == f"Hold {hold.id} needs an answer"
    reply = QuestionReply("accept", {"region": "eu", "days": 3, "notify": "owner@example.com"})
    await office.decide(answering.answer, hold.id, APPROVER, reply)
    await office.deliver()
    assert post["text"] == f"Hold {hold.id} was answered"
    assert b"owner@" not in office.origin.received()


async def test_hostile_words_are_literal_in_slack_and_absent_from_a_link(office):
    work = WorkContext(HOSTILE, HOSTILE, HOSTILE)
    _, described = await announce(office, ask=Ask(HOSTILE, HOSTILE, {HOSTILE: HOSTILE}), work=work)
    await announce(
        office, question=Question(HOSTILE, hostile_question()["schema"], HOSTILE, HOSTILE)
    )
    await office.from_slack(signed(click("U001", described, "reject")))

    shown = [*office.slack.posts, *office.slack.dialogs]

    assert [words(each).count(ESCAPED) for each in shown] == [7, 5, 1]
    workers = [n for n in nodes(shown) if any("<!" in v for v in n.values() if type(v) is str)]
    assert {node.get("type") for node in workers} == {"text"}
    assert not ACTIVE & set(json.dumps(shown, ensure_ascii=False))
    assert [b"script" in each.body for each in office.tries("pager")] == [False, False]
