"""What an opinion can do to a hold, and what it cannot."""

from dataclasses import replace

import pytest

from holdshort.core.holds import decisions
from holdshort.core.holds.errors import ReasonRequired
from holdshort.features.evaluator import evaluations
from holdshort.features.evaluator.opinion import evaluation_of
from holdshort.features.grants import standing
from tests.support.desk import APPROVER, order, person
from tests.support.granting import leaves, post
from tests.support.model import questions, rating
from tests.support.origin import Pause


async def grant(panel):
    terms = {"agent": "agent", "rule": "default", "host": "shop.example.com"}
    await panel.write(standing.give, APPROVER, panel.policy, **terms, duration=600, count=9)


@pytest.mark.parametrize(
    ("tier", "risk", "confidence", "becomes"),
    [
        (1, "low", 1, 1),
        (1, "medium", 0.7, 1),
        (1, "low", 0.69, 2),
        (1, "high", 1, 2),
        (2, "low", 1, 2),
        (2, "high", 0, 2),
    ],
)
async def test_high_risk_or_doubt_raises_and_nothing_lowers_or_approves(
    panel, tier, risk, confidence, becomes
):
    panel.configure([{"name": "r", "match": {"method": "POST"}, "tier": tier}], min_confidence=0.7)
    panel.says(rating(risk, confidence)[:-1] + ', "tier": 0, "state": "approved"}')
    details = await panel.evaluated()

    assert (details.hold.state, details.hold.tier) == ("pending", becomes)
    assert (evaluation_of(details).model, evaluation_of(details).raised) == (
        "judge-1",
        becomes > tier,
    )
    assert (await panel.events())[-1]["tier"] == becomes


async def test_after_a_raise_the_same_digest_needs_a_reason_and_the_retry_is_sent(panel):
    panel.says(rating("high"))
    seen = await panel.ask()
    await panel.settled(seen)

    with pytest.raises(ReasonRequired):
        await panel.approve(seen, digest=seen.digest)
    await panel.approve(seen, digest=seen.digest, reason="I asked for it.")
    retry = await panel.ask()
    assert (retry.id, retry.state) == (seen.id, "sending")


async def test_an_approval_that_came_first_stands(panel):
    panel.says(rating("high"), after=(pause := Pause()))
    hold = await panel.ask()
    await panel.asked(1)
    await panel.approve(hold)
    pause.release()

    late = await panel.settled(hold)
    assert (evaluation_of(late).risk, evaluation_of(late).raised, late.hold.tier) == (
        "high",
        False,
        1,
    )
    assert await leaves(panel, order())


async def test_a_raise_amid_a_quorum_asks_a_reason_of_those_still_to_come(panel):
    panel.configure([{"name": "r", "match": {"method": "POST"}, "approvers": {"count": 2}}])
    panel.says(rating("high"), after=(pause := Pause()))
    hold = await panel.ask()
    await panel.approve(hold)
    pause.release()
    await panel.settled(hold)

    with pytest.raises(ReasonRequired):
        await panel.approve(hold, person("second"))
    assert (await panel.approve(hold, person("second"), reason="Read.")).hold.state == "approved"


async def test_neither_a_grant_nor_asking_afresh_shakes_off_a_raise(panel):
    panel.says(rating("high"))
    raised = (await panel.evaluated()).hold
    panel.says(rating("low", 1))
    await grant(panel)
    assert not await leaves(panel, order())
    assert not await leaves(panel, replace(order(), headers=(("X-Nonce", "1"),)))

    await panel.write(decisions.withdraw, raised.id, "agent")
    again = await panel.evaluated()
    assert (again.hold.state, again.hold.tier) == ("pending", 2)
    assert "model's opinion" in again.description.notes[0]

    await panel.write(decisions.withdraw, again.hold.id, "agent")
    panel.now += evaluations.CARRIED_SECONDS + 1
    assert (await panel.ask()).tier == 1


async def test_what_a_person_granted_or_suggested_leaves_with_no_model_asked(panel):
    panel.says(rating("high"))
    hold = (await panel.evaluated(post("/orders", {"qty": 900}))).hold
    await panel.decide(decisions.reject, hold.id, APPROVER, reason="Fix.", suggest='{"qty": 9}')
    assert await leaves(panel, post("/orders", {"qty": 9}))
    await grant(panel)
    granted = await panel.evaluated(post("/orders", {"qty": 8}))

    assert (granted.hold.state, evaluation_of(granted)) == ("sending", None)
    assert len(questions(panel.origin)) == 1
