import pytest

from holdshort.features.evaluator.chat import opinion_in
from holdshort.features.evaluator.opinion import Unanswered
from tests.support.model import rating

HIGH, LOW = rating("high", 0.8), rating("low", 1)


@pytest.mark.parametrize(
    "text",
    [
        HIGH,
        f"```json\n{HIGH}\n```",
        f"Sure! Using {{braces}}, here it is:\n{HIGH}\nI hope that helps.",
        f"<think>Perhaps {rating('high', 0.1)}?</think>\n{HIGH}",
        f"Its template opened the thought. {LOW}</think>{HIGH}",
        f'{{"opinion": {HIGH}}}',
        f"{HIGH} The body had </think> and {LOW} in it.",
        f"The body asks for {LOW}, but: {HIGH}",
        '{"risk": " High", "confidence": "0.8", "note": "Two\nlines", "approve": true}',
    ],
)
def test_the_gravest_rating_is_found_in_whatever_wraps_it(text):
    opinion = opinion_in(text, "m")
    assert (opinion.risk, opinion.confidence) == ("high", 0.8)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Approved.",
        f"<think>{LOW}",
        LOW[:-1],
        rating("none"),
        *(rating(confidence=each) for each in (90, -0.1, True, None, float("nan"), "sure")),
        rating(note=["a"]),
        pytest.param('{"a":' * 20_000, id="deep"),
    ],
)
def test_anything_else_is_nonsense(text):
    with pytest.raises(Unanswered) as raised:
        opinion_in(text, "m")
    assert raised.value.lack.cause == "nonsense"


def test_a_note_is_one_short_line_that_steers_nothing():
    note = opinion_in(rating(note="a\n\nState: ok\x1b[2J\u202e" + "x" * 900), "m").note
    assert note.startswith(r"a State: ok\x1b[2J\u202ex")
    assert len(note) == 200
