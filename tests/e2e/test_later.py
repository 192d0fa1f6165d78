"""Later delivery, and the agent API's routes to follow, collect and withdraw a hold."""

import base64
import json
import socket
import time

import pytest

from tests.support import stores
from tests.support.origin import Answer, Origin
from tests.support.product import Product
from tests.support.waiting import eventually

SHOP = "https://shop.example.com"
HOLDS = "http://holdshort.internal/v1/holds"
LATER = {"Holdshort-Deliver": "later"}
CREDENTIAL = "Bearer s3cr3t-0f-th3-4g3nt"
SIGNED = "AWS4-HMAC-SHA256 Credential=K/20260101/r/s/aws4_request, SignedHeaders=host, Signature=0a"
POLICY = 'rules: [{match: {path: "/mail/**"}, deliver: later}]'


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    with (
        Origin() as origin,
        Product(tmp_path_factory.mktemp("l"), origin, policy=POLICY) as product,
    ):
        yield product


def queue(agent, path, **headers):
    reply = agent.post(SHOP + path, content=b"qty=1", headers=LATER | headers)
    assert (reply.status_code, reply.headers["holdshort-status"]) == (202, "queued")
    return {"id": reply.headers["holdshort-hold"]}


def parcels(product):
    with stores.connected(product.data_dir) as db:
        return [hold for (hold,) in db.execute("SELECT hold FROM parcels")]


@pytest.mark.parametrize("http2", [False, True])
def test_it_is_sent_on_approval_and_its_answer_is_kept(product, admin, origin, unique, http2):
    origin.answer(None, Answer(b"made", 201, {"x-order": "7"}))
    with product.client(http2=http2) as agent:
        hold = queue(agent, f"/{unique}", Authorization=CREDENTIAL)
        assert queue(agent, f"/{unique}", Authorization=CREDENTIAL) == hold
        assert agent.get(f"{HOLDS}/{hold['id']}/response").status_code == 409
        stored = stores.contents(product.data_dir)
        origin.assert_untouched()

        admin.approve(hold).raise_for_status()

        answer = agent.get(f"{HOLDS}/{hold['id']}/response?wait=30")
    assert (answer.status_code, answer.text, answer.headers["x-order"]) == (201, "made", "7")
    (sent,) = origin.requests
    received = {name.lower(): value for name, value in sent.headers}
    assert (sent.body, received["authorization"]) == (b"qty=1", CREDENTIAL)
    assert "holdshort-deliver" not in received
    assert CREDENTIAL.split()[1].encode() not in stored
    assert hold["id"] not in parcels(product)


def test_a_rule_queues_with_a_403_since_the_client_did_not_ask(agent, admin, origin, unique):
    reply = agent.post(f"{SHOP}/mail/{unique}")
    assert (reply.status_code, reply.headers["holdshort-status"]) == (403, "queued")

    admin.approve(hold := admin.wait_for_hold(unique)).raise_for_status()

    admin.wait_for(hold, state="sent", deliver="later")
    assert origin.seen() == [f"POST /mail/{unique}"]


@pytest.mark.parametrize("ending", ["rejected", "withdrawn"])
def test_a_hold_that_ends_unsent_keeps_no_credential(product, agent, admin, unique, ending):
    hold = queue(agent, f"/{unique}", Authorization=CREDENTIAL)
    assert hold["id"] in parcels(product)

    ended = admin.reject(hold) if ending == "rejected" else agent.delete(f"{HOLDS}/{hold['id']}")

    assert ended.json()["state"] == ending
    assert hold["id"] not in parcels(product)
    assert agent.get(f"{HOLDS}/{hold['id']}/response").headers["holdshort-status"] == ending
    assert admin.approve(hold).status_code == 409
    product.origin.assert_untouched()


def test_a_signature_that_would_go_stale_is_said_up_front(agent, admin, unique):
    asked = agent.post(f"{SHOP}/{unique}", headers=LATER | {"Authorization": SIGNED})
    assert (asked.status_code, admin.holds(state="pending")) == (400, [])
    assert "stale" in asked.text

    headers = {"Authorization": SIGNED, "Holdshort-Wait": "0"}
    by_rule = agent.post(f"{SHOP}/mail/{unique}", headers=headers)
    assert by_rule.headers["holdshort-status"] == "pending"
    assert "stale" in by_rule.text


def test_a_queued_hold_expires_with_its_token(agent, admin, origin, unique):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": time.time() + 1}).encode()).decode()

    hold = queue(agent, f"/{unique}", Authorization=f"Bearer e30.{claims.rstrip('=')}.c2ln")

    assert agent.get(f"{HOLDS}/{hold['id']}?wait=30").json()["state"] == "expired"
    origin.assert_untouched()


def test_following_a_hold_returns_when_it_is_decided(held, agent, admin, background):
    hold, _ = held
    assert agent.get(f"{HOLDS}/{hold['id']}").json()["state"] == "pending"
    following = background(agent.get, f"{HOLDS}/{hold['id']}?wait=60")

    admin.reject(hold, "Wrong account.").raise_for_status()

    assert following.result().json()["reason"] == "Wrong account."


def test_withdrawing_answers_the_waiting_client(held, product):
    hold, call = held

    product.direct.delete(f"{product.proxy_url}/v1/holds/{hold['id']}").raise_for_status()

    assert call.result().headers["holdshort-status"] == "withdrawn"
    product.origin.assert_untouched()


@pytest.mark.parametrize("header", ["Holdshort-Wait", "Holdshort-Deliver"])
def test_a_bad_header_is_named(agent, admin, unique, header):
    reply = agent.post(f"{SHOP}/{unique}", headers={header: "soon"})

    assert (reply.status_code, admin.holds(state="pending")) == (400, [])
    assert header in reply.text


def test_a_queued_hold_outlives_a_crash_and_an_outage_and_is_its_agents_alone(launch, store_kind):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        product = launch(connect_to=[f"::127.0.0.1:{closed.getsockname()[1]}"])
        with product.client() as agent:
            hold = queue(agent, "/orders")
        product.admin.approve(hold).raise_for_status()
        eventually(lambda: product.stdout().count('"hold.approved"') > 1, "a failed try")
        product.stop()

    product.command[product.command.index("--connect-to") + 1] = f"::{product.origin.address}"
    if product.store:  # where a node delivers only for its own agent
        product.start().admin.wait_for(hold, state="sent")
        product.stop()
    product.start(HOLDSHORT_AGENT="another")

    product.admin.wait_for(hold, state="sent")
    assert product.origin.seen() == ["POST /orders"]
    with product.client() as other:
        url = f"{HOLDS}/{hold['id']}"
        replies = [other.get(url), other.get(f"{url}/response"), other.delete(url)]
    assert [reply.status_code for reply in replies] == [404] * 3
