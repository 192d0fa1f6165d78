"""A model's opinion, from the real product to the API, the inbox, the terminal and the metrics."""

import json

import pytest
from playwright.sync_api import expect

from tests.support import model
from tests.support.inbox import SHOP
from tests.support.origin import Answer, Origin, Pause
from tests.support.product import Product
from tests.support.waiting import PATIENCE

NOTE = "<img src=x> \x1b[2J It deletes every order."


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    with Origin() as origin:
        policy = json.dumps({"evaluator": model.settings(origin)})
        with Product(tmp_path_factory.mktemp("opinion"), origin, policy=policy) as product:
            yield product


def test_an_opinion_reaches_an_open_page_as_text_and_asks_for_a_reason(
    product, origin, agent, background, people, inbox
):
    answer = model.completion(model.rating("high", 0.8, NOTE), after=(pause := Pause()))
    origin.answer(model.ROUTE, answer)
    assert agent.get(f"{SHOP}/orders").status_code == 200
    call = background(agent.post, f"{SHOP}/purge", json={"all": True})
    hold = people["auditor-1"].wait_for_hold("/purge")
    assert (hold["tier"], hold["opinion"], hold["no_opinion"]["cause"]) == (1, None, "awaited")
    desk = inbox("approver-1").load(f"/#/holds/{hold['id']}")
    expect(desk.page.locator(".opinion")).to_contain_text("has not answered yet")

    pause.release()
    inert = NOTE.replace("\x1b", r"\x1b")
    expect(desk.page.locator(".opinion")).to_contain_text("A model's opinion")
    expect(desk.page.locator(".opinion blockquote")).to_have_text(inert)
    expect(desk.page.get_by_text("raised this to tier 2: it rates the risk high")).to_be_visible()
    rating = {"model": "judge-1", "risk": "high", "confidence": 0.8, "note": inert}
    assert product.admin.hold(hold)["opinion"] == {**rating, "partial": False, "raised": True}
    shown = product.cli("show", hold["id"]).stdout
    assert "(a model's, may be wrong) high risk, confidence 0.80, by judge-1; it raised" in shown
    assert f"(unverified) {inert}" in shown
    assert "deletes" not in agent.get(f"http://holdshort.internal/v1/holds/{hold['id']}").text
    assert product.admin.approve(hold, reason=None).status_code == 422

    desk.page.get_by_placeholder("required at tier 2").fill("They are test orders.")
    desk.button("Approve").click()
    assert call.result(PATIENCE).status_code == 200
    assert origin.seen() == ["GET /orders", f"POST {model.ROUTE}", "POST /purge"]
    metrics = product.anonymous.get("/metrics").text
    assert 'holdshort_evaluations_total{outcome="raised"} 1.0' in metrics


def test_a_described_action_gets_an_opinion_and_a_question_gets_none(product, origin, agent):
    origin.answer(model.ROUTE, Answer(status=500))
    api = "http://holdshort.internal/v1"
    question = agent.post(f"{api}/questions", json={"question": "Which shop?"}).json()
    ask = {"action": "Empty the cache folder", "risk": "It is slow to rebuild"}
    described = agent.post(f"{api}/approvals", json=ask).json()

    lack = {"cause": "failed", "detail": "The endpoint failed: it answered 500."}
    product.admin.wait_for(described, no_opinion=lack, tier=1)
    assert product.admin.hold(question)["no_opinion"] is None
    (sent,) = model.questions(origin)
    assert all(words in sent["messages"][1]["content"] for words in ask.values())


@pytest.mark.parametrize("attached", [{}, {"request": {"method": "POST", "url": f"{SHOP}/wipe"}}])
def test_an_approval_that_is_asked_for_afresh_keeps_its_raise(product, origin, agent, attached):
    origin.answer(model.ROUTE, model.completion(model.rating("high")))
    api, ask = "http://holdshort.internal/v1", {"action": "Wipe it", "risk": "None", **attached}
    first = product.admin.wait_for(agent.post(f"{api}/approvals", json=ask).json(), tier=2)
    origin.answer(model.ROUTE, model.completion(model.rating("low")))
    agent.delete(f"{api}/holds/{first['id']}")

    again = product.admin.wait_for(agent.post(f"{api}/approvals", json=ask).json(), no_opinion=None)
    assert (again["earlier"]["id"], again["tier"]) == (first["id"], 2)
    assert again["opinion"]["risk"] == "low"
