import json

from holdshort.features.evaluator import evaluations
from holdshort.features.evaluator.opinion import Cause, NoOpinion, Opinion, Risk
from tests.support import model

NOTE = "<!channel> see <https://example.com|this>"


async def opened(office):
    channels = office.hook(), {"name": "desk", "slack": "C0123456789"}
    await office.configure(*channels, users={}, evaluator=model.settings(office.origin))
    hold = await office.ask()
    await office.deliver()
    return hold


def slack_message(office):
    (update,) = (each for each in office.origin.requests if each.path.endswith("chat.update"))
    return json.loads(update.body)


async def test_an_opinion_updates_slack_as_plain_text_and_is_a_webhook(office):
    hold = await opened(office)
    opinion = Opinion("judge-1", Risk.HIGH, 0.8, NOTE)
    await office.write(evaluations.record, hold.id, opinion, min_confidence=0.5)
    await office.deliver()

    assert office.types() == ["hold.opened", "hold.evaluated"]
    before, after = (each["data"]["hold"] for each in office.heard())
    assert (before["tier"], before["no_opinion"]["cause"]) == (1, "awaited")
    assert (after["tier"], after["opinion"]["note"], after["opinion"]["raised"]) == (2, NOTE, True)
    message = slack_message(office)
    *_, label, note, buttons = message["blocks"]
    assert "A model's opinion (may be wrong)" in label["elements"][0]["elements"][0]["text"]
    assert note["elements"][0]["elements"] == [{"type": "text", "text": NOTE}]
    assert buttons["elements"][0]["text"]["text"] == "Approve…"
    assert NOTE not in message["text"]


async def test_the_lack_of_one_is_told_too(office):
    hold = await opened(office)
    await office.write(evaluations.fail, hold.id, NoOpinion(Cause.TIMEOUT, "No answer in time."))
    await office.deliver()

    assert office.types()[-1] == "hold.unevaluated"
    assert office.heard()[-1]["data"]["hold"]["no_opinion"]["cause"] == "timeout"
    assert "No model's opinion. No answer in time." in str(slack_message(office))
