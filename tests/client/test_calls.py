"""The clients, against the real proxy."""

import asyncio
import gzip
import inspect
from types import SimpleNamespace

import pytest

from holdshort.client import AsyncClient, Client, HoldshortError, Outcome, Request, read_reply
from tests.support.origin import Answer
from tests.support.waiting import PATIENCE

LATER = {"Holdshort-Deliver": "later"}


def calls_of(kind):
    return [name for name in vars(kind) if not name.startswith("_")]


@pytest.fixture(params=["sync", "async"])
def client(request, product):
    if request.param == "sync":
        return Client(product.proxy_url)

    def run(call):
        return lambda *arguments, **options: asyncio.run(call(*arguments, **options))

    client = AsyncClient(product.proxy_url)
    return SimpleNamespace(**{name: run(getattr(client, name)) for name in calls_of(AsyncClient)})


def test_both_clients_offer_the_same_calls():
    def signatures(kind):
        return {name: inspect.signature(getattr(kind, name)) for name in calls_of(kind)}

    assert signatures(Client) == signatures(AsyncClient)


def test_follow_waits_for_the_approval_and_sends_nothing(
    client, agent, admin, origin, url, background
):
    hold_id = read_reply(agent.post(url)).hold
    assert client.follow(hold_id, wait=0.05).state == "pending"
    following = background(client.follow, hold_id, wait=PATIENCE)
    admin.approve({"id": hold_id})

    hold = following.result(PATIENCE)
    assert (hold.id, hold.state, hold.outcome) == (hold_id, "approved", Outcome.NOT_SENT)
    origin.assert_untouched()
    assert read_reply(agent.post(url)).outcome is Outcome.SENT
    assert client.follow(hold_id).outcome is Outcome.SENT


def test_a_wait_may_be_longer_than_the_timeout(product, agent, url):
    hold_id = read_reply(agent.post(url)).hold
    assert Client(product.proxy_url, timeout=2).follow(hold_id, wait=2.1).state == "pending"


def test_a_rejection_gives_its_reason_and_suggestion(client, agent, admin, url):
    hold_id = read_reply(agent.post(url, json={"qty": 9})).hold
    admin.reject({"id": hold_id}, "Too many.", suggest='{"qty": 1}').raise_for_status()
    hold = client.follow(hold_id)
    assert (hold.outcome, hold.reason) == (Outcome.NOT_SENT, "Too many.")
    assert hold.suggest == '{"qty": 1}'
    assert client.collect(hold_id).status == "rejected"


@pytest.mark.parametrize("code", [201, 302, 409])
def test_collect_gives_the_origins_answer_whatever_its_code(
    client, agent, admin, origin, url, code
):
    headers = {"Content-Encoding": "gzip", "Location": "/elsewhere"}
    origin.answer(None, Answer(gzip.compress(b"done"), code, headers))
    hold_id = read_reply(agent.post(url, headers=LATER)).hold
    waiting = client.collect(hold_id)
    assert (waiting.outcome, waiting.response) == (Outcome.QUEUED, None)
    assert client.follow(hold_id).outcome is Outcome.QUEUED

    admin.approve({"id": hold_id})
    reply = client.collect(hold_id, wait=PATIENCE)
    assert (reply.outcome, reply.status, reply.hold) == (Outcome.SENT, None, hold_id)
    assert (reply.response.code, reply.response.body) == (code, b"done")
    assert reply.response.headers["location"] == "/elsewhere"
    assert len(origin.requests) == 1


def test_a_withdrawn_hold_cannot_be_approved(client, agent, admin, origin, url):
    hold = client.withdraw(read_reply(agent.post(url, headers=LATER)).hold)
    assert (hold.state, hold.outcome) == ("withdrawn", Outcome.NOT_SENT)
    assert admin.approve({"id": hold.id}).status_code == 409
    origin.assert_untouched()


@pytest.mark.parametrize("call", ["follow", "collect", "withdraw"])
def test_a_hold_that_is_not_there_is_an_error_and_no_outcome(client, call):
    with pytest.raises(HoldshortError, match="h_missing") as raised:
        getattr(client, call)("h_missing")
    assert raised.value.code == 404


def test_gates_give_the_live_policy_and_guidance(client):
    gates = client.gates()
    assert "pending" in gates.guidance
    assert any("closed-server" in gate.values() for gate in gates.gates)
    assert "closed-server" not in str(client.gates("api.stripe.com").gates)


def test_preflight_judges_and_opens_nothing(client, admin, origin, url):
    assert client.preflight(Request("GET", url)).tier == 0
    write = client.preflight(Request("POST", url, headers={"X-Shop": "1"}, body={"qty": 1}))
    assert (write.tier, write.effect) == (1, "write")
    denied = client.preflight(Request("GET", "https://closed.example.com/"))
    assert (denied.tier, denied.rule) == ("deny", "closed-server")
    assert "That server is closed." in denied.message
    assert not admin.holds(state="pending")
    origin.assert_untouched()


def test_an_approval_asked_ahead_covers_the_request(client, agent, admin, origin, url):
    hold = client.request_approval(
        "Order one",
        risk="It costs money.",
        context={"ticket": 7},
        request=Request("POST", url, body={"qty": 1}),
        scope={"run": "run-1"},
    )
    shown = admin.hold({"id": hold.id})
    assert (shown["ask"]["action"], shown["ask"]["risk"]) == ("Order one", "It costs money.")
    assert (shown["ask"]["context"], shown["scope"]["run"]) == ({"ticket": 7}, "run-1")
    admin.approve(shown)
    assert agent.post(url, json={"qty": 1}).status_code == 200
    assert len(origin.requests) == 1
    assert client.follow(hold.id).state == "sent"


def test_a_question_gets_its_answer(client, admin, unique):
    schema = {"type": "object", "properties": {"qty": {"type": "integer"}}, "required": ["qty"]}
    hold = client.ask(f"How many of {unique}?", schema=schema)
    assert (hold.kind, hold.answer) == ("question", None)
    admin.post(f"/v1/holds/{hold.id}/answer", action="accept", content={"qty": 3})
    assert client.follow(hold.id).answer == {"action": "accept", "content": {"qty": 3}}


def test_asking_ahead_for_what_is_denied_or_killed_raises_with_the_status(client, admin, url):
    def status_of_asking(url):
        with pytest.raises(HoldshortError, match="did not send") as raised:
            client.request_approval("Order", risk="It costs.", request=Request("POST", url))
        return raised.value.status

    assert status_of_asking("https://closed.example.com/") == "denied"
    admin.kill()
    assert status_of_asking(url) == "killed"
    assert client.preflight(Request("POST", url)).killed


def test_invalid_input_raises_with_the_proxys_message(client):
    with pytest.raises(HoldshortError, match="schema") as raised:
        client.ask("Which?", schema={"type": "array"})
    assert 400 <= raised.value.code < 500


async def test_the_blocking_client_works_under_a_running_loop(product, agent, url):
    hold_id = read_reply(agent.post(url)).hold
    assert Client(product.proxy_url).follow(hold_id).state == "pending"


def test_a_gateways_token_is_taken_from_the_proxy_variable(launch, monkeypatch, url):
    gateway = launch("--gateway", wait="0s")
    token = gateway.person("agent", "billing").token
    monkeypatch.setenv("HTTPS_PROXY", f"http://agent:{token}@{gateway.proxy_address}")
    with gateway.client(headers={"Proxy-Authorization": f"Bearer {token}"}) as agent:
        hold_id = read_reply(agent.post(url.replace("https", "http"))).hold
    assert Client().follow(hold_id).raw["agent"] == "billing"

    with pytest.raises(HoldshortError, match="token") as raised:
        Client(gateway.proxy_url).follow(hold_id)
    assert raised.value.code == 407
