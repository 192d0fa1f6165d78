"""An approval that an agent asks for with its request attached, by what the origin received."""

import json

import pytest

from holdshort.features.asking.ahead import ANY_CREDENTIAL
from holdshort.request.redaction.shown import HIDDEN_BY_LABEL
from tests.support.origin import Answer, Origin
from tests.support.product import Product
from tests.support.sdks import OK, SDKS
from tests.support.waiting import PATIENCE, eventually

SHOP = "https://shop.example.com"
API = "http://holdshort.internal/v1"
TOKEN = "t0ken-of-the-agent"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
REAL_SECRET = "the-real-injected-secret"
POLICY = """
credentials:
  - {name: depot, placeholder: placeholder-for-depot, file: secret, hosts: depot.example.com}
rules:
  - name: prices
    match: {method: PUT, path: "/products/{id}"}
    preview: {before: "/products/{id}"}
  - name: scripts
    match: {path: "/orders/**"}
    when: "'user-agent' in headers && headers['user-agent'] == 'script'"
    tier: 2
  - {name: orders, match: {method: POST, path: "/orders/**"}, tier: 1}
  - {name: payouts, match: {path: "/payouts/**"}, tier: 2, approvers: {count: 2}}
  - {name: notes, match: {path: "/notes/**"}, tier: 0}
  - {name: tips, match: {path: "/tips/**"}, tier: 0, budget: {limit: 1, per: 1h}}
  - {name: bets, match: {method: POST, path: "/bets/**"}, tier: 0, budget: {limit: 1, per: 1h}}
  - {name: no-bets, match: {path: "/bets/**"}, deny: No betting.}
  - name: drafts
    match: {method: DELETE, path: "/drafts/{id}"}
    tier: 0
    preview: {affects: "/drafts/{id}", count: response.total, above: {count: 10, tier: 1}}
  - {name: keep-shop, match: {method: DELETE, path: /shop}, deny: People close the shop.}
"""


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ahead")
    (folder / "secret").write_text(REAL_SECRET)
    with Origin() as origin, Product(folder, origin, policy=POLICY, wait="0s") as product:
        yield product


@pytest.fixture
def ask(agent):
    def ask(url, method="POST", status=201, **request):
        wish = {"action": "Place the order", "risk": "It costs money."}
        reply = agent.post(
            f"{API}/approvals", json=wish | {"request": {"method": method, "url": url, **request}}
        )
        assert reply.status_code == status, reply.text
        return reply.json() if reply.is_success else reply

    return ask


@pytest.fixture
def order(unique):
    return f"{SHOP}/orders/{unique}"


def held_as(reply):
    assert reply.headers.get("holdshort-status") == "pending", reply.text
    return {"id": reply.headers["holdshort-hold"]}


def writes(origin):
    return [each for each in origin.requests if each.method != "GET"]


def guard(origin, path, token, value):
    """Only this token may read it."""

    def answer(request):
        is_known = request.header("authorization") == f"Bearer {token}"
        return Answer(json.dumps(value).encode()) if is_known else Answer(b"{}", status=401)

    origin.answer(path, answer)


def test_the_approval_covers_the_real_request_once(ask, agent, admin, origin, order):
    hold = ask(order, body={"sku": "A", "qty": 2})
    shown = admin.hold(hold)
    assert (shown["kind"], shown["raised_by"], shown["rule"]) == ("request", "agent", "orders")
    assert shown["ask"] == {"action": "Place the order", "risk": "It costs money.", "context": None}
    assert json.loads(shown["request"]["body"]) == {"sku": "A", "qty": 2}

    admin.approve(hold, digest=shown["digest"]).raise_for_status()
    assert "Make the call yourself" in agent.get(f"{API}/holds/{hold['id']}").json()["message"]
    origin.assert_untouched()

    body = b'{ "qty": 2,\n "sku": "\\u0041" }'
    headers = BEARER | {"Content-Type": "application/json; charset=UTF-8", "Idempotency-Key": "k1"}
    for _ in ("the call", "its retry"):
        assert agent.post(order, content=body, headers=headers).json() == {"from": "origin"}
    again = held_as(agent.post(order, content=body, headers=headers | {"Idempotency-Key": "k2"}))

    assert [(each.body, each.header("authorization")) for each in origin.requests] == [
        (body, f"Bearer {TOKEN}")
    ]
    assert admin.hold(again)["earlier"] == {"id": hold["id"], "state": "sent"}
    events = admin.get("/v1/audit", hold=hold["id"]).json()["events"]
    assert [each["type"] for each in events][:4] == [
        *("hold.opened", "hold.approved", "request.matched", "hold.sending")
    ]


def test_the_approver_is_warned_of_any_credential_and_the_record_shows_what_left(
    ask, agent, admin, order
):
    hold = ask(order, body={"qty": 2})
    digest = admin.hold(hold)["digest"]
    assert admin.hold(hold)["notes"] == [ANY_CREDENTIAL]
    headers = BEARER | {"Stripe-Version": "2020-08-27"}
    held_as(agent.post(order, json={"qty": 2}, headers=headers))
    admin.approve(hold, digest=digest).raise_for_status()

    assert agent.post(order, json={"qty": 2}, headers=headers).status_code == 200

    shown = admin.hold(hold)
    recorded = json.dumps(shown["request"]["headers"])
    assert "Bearer [redacted]" in recorded
    assert "2020-08-27" in recorded
    assert TOKEN not in json.dumps(shown)
    assert "stripe-version" in shown["notes"][-1]
    events = admin.get("/v1/audit", hold=hold["id"]).json()["events"]
    (matched,) = [each for each in events if each["type"] == "request.matched"]
    assert {"authorization", "stripe-version"} <= set(matched["added_headers"])
    twin = admin.hold(held_as(agent.post(order, json={"qty": 3}, headers=headers)))["twin"]
    assert [each["part"] for each in twin["differences"]] == ["body"]


def test_no_credential_may_be_added_to_one_that_was_stated(ask, agent, admin, origin, order):
    stated = {"X-Api-Key": "of-the-test-account"}
    hold = ask(order, headers=stated)
    assert admin.approve(hold).json()["notes"] == []

    assert held_as(agent.post(order, headers=stated | BEARER))["id"] != hold["id"]

    origin.assert_untouched()
    assert agent.post(order, headers=stated).status_code == 200


def test_answers_and_described_approvals_count_as_decisions(agent, admin, unique):
    def counted(decision):
        name = f'holdshort_time_to_decision_seconds_count{{decision="{decision}"}} '
        return float(admin.get("/metrics").text.partition(name)[2].split()[0])

    closed, answered = counted("closed"), counted("answered")
    admin.approve(agent.post(f"{API}/approvals", json={"action": unique, "risk": "Low."}).json())
    question = agent.post(f"{API}/questions", json={"question": unique}).json()
    admin.post(f"/v1/holds/{question['id']}/answer", action="cancel").raise_for_status()

    eventually(lambda: counted("answered") == answered + 1, "the answer to be counted")
    assert counted("closed") == closed + 1


def test_a_value_hidden_by_its_label_is_announced(ask, agent, admin, origin, order):
    body = {"env": [{"name": "DB_PASSWORD", "value": "hunter-two"}]}
    hold = ask(order, body=body, headers=BEARER)
    shown = admin.approve(hold).json()
    assert shown["notes"] == [HIDDEN_BY_LABEL]
    assert "hunter-two" not in json.dumps(admin.hold(hold))

    assert agent.post(order, json=body, headers=BEARER).status_code == 200
    assert b"hunter-two" in origin.requests[0].body


def openai_batch(word):
    import openai

    with openai.OpenAI(api_key="dummy", base_url="https://api.openai.com/v1") as client:
        options = {"endpoint": "/v1/responses", "completion_window": "24h"}
        return client.batches.create(input_file_id=word, **options).id


WRITTEN = {
    "stripe": ("https://api.stripe.com/v1/refunds", '{"amount": 4900, "charge": "WORD"}'),
    "pygithub": ("https://api.github.com/repos/octo/shop/issues", '{"title": "WORD"}'),
    "openai": (
        "https://api.openai.com/v1/batches",
        '{"input_file_id": "WORD", "endpoint": "/v1/responses", "completion_window": "24h"}',
    ),
    "requests": (f"{SHOP}/orders", '{"item": "WORD"}'),
    "twilio": (
        "https://api.twilio.com/2010-04-01/Accounts/AC1/Messages.json",
        '{"To": "+15005550001", "From": "+15005550006", "Body": "WORD"}',
    ),
}


@pytest.mark.parametrize("name", WRITTEN)
def test_real_clients_send_what_was_written_down(name, ask, product, admin, unique, monkeypatch):
    write = openai_batch if name == "openai" else SDKS[name].write
    monkeypatch.setenv("HTTPS_PROXY", product.proxy_url)
    for variable in ("https_proxy", "NO_PROXY", "no_proxy"):
        monkeypatch.delenv(variable, raising=False)
    for variable in ("TEST_CA_FILE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"):
        monkeypatch.setenv(variable, str(product.ca_file))
    product.origin.answer(None, SDKS["openai_upload" if name == "openai" else name].answer)
    url, body = WRITTEN[name]
    hold = ask(url, body=json.loads(body.replace("WORD", unique)))
    admin.approve(hold).raise_for_status()

    assert write(unique) == OK

    (sent,) = writes(product.origin)
    assert unique.encode() in sent.body
    assert admin.holds()[0]["id"] == hold["id"]


@pytest.mark.parametrize(
    "change",
    [
        {"json": {"qty": 20}},
        {"json": {"qty": "2"}},
        {"json": {"qty": 2, "rush": True}},
        {"content": b'{"qty": 20, "qty": 2}', "headers": {"Content-Type": "application/json"}},
        {"content": b'{"qty": 2}', "headers": {"Content-Type": "text/plain"}},
        {"data": {"qty": 2}},
        {"method": "PUT"},
        {"params": {"all": "1"}},
        {"headers": {"X-Tenant": "8"}},
        {"headers": {"Stripe-Account": "acct_2"}},
        {"headers": {"X-HTTP-Method-Override": "DELETE"}},
        {"headers": {"X-Amz-Meta-Token": "kept-by-the-origin"}},
        {"headers": {"Cookie": "account=2"}},
        {"headers": {"Accept": "x" * 2000}},
    ],
    ids=lambda change: str(change)[:60],
)
def test_a_different_request_is_held_afresh(change, ask, agent, admin, origin, order):
    stated = {"X-Tenant": "7"}
    hold = ask(order, body={"qty": 2}, headers=stated)
    admin.approve(hold).raise_for_status()
    options = {"method": "POST", "json": {"qty": 2}} | change
    options["headers"] = stated | options.get("headers", {})

    other = held_as(agent.request(url=order, **options))

    assert other["id"] != hold["id"]
    assert admin.hold(hold)["state"] == "approved"
    origin.assert_untouched()


def test_a_stated_header_must_be_there_with_its_value(ask, agent, admin, origin, order):
    stated = BEARER | {"If-Match": "v1", "Idempotency-Key": "k1"}
    admin.approve(ask(order, headers=stated)).raise_for_status()
    for name in stated:
        held_as(agent.post(order, headers=stated | {name: "other"}))
        held_as(agent.post(order, headers={k: v for k, v in stated.items() if k != name}))
    origin.assert_untouched()


def test_a_request_that_comes_early_joins_the_hold(ask, agent, admin, origin, order, background):
    hold = ask(order, body={"qty": 2})
    patient = BEARER | {"Holdshort-Wait": "60"}
    call = background(agent.post, order, json={"qty": 2}, headers=patient)
    admin.wait_for(hold, waiting=True)
    assert ask(order, body={"qty": 2})["id"] == hold["id"]
    assert [each["id"] for each in admin.holds(state="pending")] == [hold["id"]]

    admin.approve(hold).raise_for_status()

    assert call.result(PATIENCE).status_code == 200
    assert len(origin.requests) == 1


def test_the_first_real_request_makes_the_hold_its_own(ask, agent, admin, origin, order):
    hold = ask(order)
    assert held_as(agent.post(order, headers=BEARER))["id"] == hold["id"]
    admin.approve(hold).raise_for_status()

    held_as(agent.post(order, headers={"Authorization": "Bearer of-another-account"}))

    origin.assert_untouched()


def test_asking_twice_or_after_the_call_opens_no_second_hold(ask, agent, order):
    assert ask(order, body={"a": 1, "b": 2})["id"] == ask(order, body='{"b":2, "a":1}')["id"]
    held = held_as(agent.post(order, json={"c": 3}, headers=BEARER))
    assert ask(order, body={"c": 3})["id"] == held["id"]


def test_a_rejection_answers_the_real_request_and_no_grant_goes_round(
    ask, agent, admin, origin, order
):
    grant = admin.post("/v1/grants", agent="agent", rule="orders", duration="1h", count=5).json()
    try:
        rejected, revoked = ask(order, body={"qty": 1}), ask(order, body={"qty": 2})
        assert (rejected["state"], admin.hold(rejected)["grantable"]) == ("pending", False)
        admin.reject(rejected, "Too many.").raise_for_status()
        admin.approve(revoked).raise_for_status()
        admin.post(f"/v1/holds/{revoked['id']}/revoke").raise_for_status()

        assert "Too many." in agent.post(order, json={"qty": 1}).text
        assert ask(order, body={"qty": 1})["state"] == "rejected"
        held_as(agent.post(order, json={"qty": 2}))
    finally:
        admin.post(f"/v1/grants/{grant['id']}/revoke").raise_for_status()
    origin.assert_untouched()


def test_a_denial_is_told_at_once(ask, admin):
    reply = ask(f"{SHOP}/shop", "DELETE", status=403)
    assert reply.headers["holdshort-status"] == "denied"
    assert "People close the shop." in reply.text
    assert admin.holds(state="pending") == []


def test_a_quorum_applies(ask, agent, admin, origin, unique):
    url = f"{SHOP}/payouts/{unique}"
    hold = ask(url)
    assert admin.approve(hold, reason=None).status_code == 422
    assert admin.approve(hold).json()["state"] == "pending"
    assert held_as(agent.post(url))["id"] == hold["id"]
    origin.assert_untouched()


def test_a_kill_revokes_the_approval_and_opens_no_hold(ask, agent, admin, origin, order):
    hold = ask(order)
    admin.approve(hold).raise_for_status()
    admin.kill(rule="orders").raise_for_status()
    assert ask(order + "x", status=403).headers["holdshort-status"] == "killed"
    admin.resume().raise_for_status()

    assert held_as(agent.post(order))["id"] != hold["id"]
    origin.assert_untouched()


@pytest.mark.parametrize("is_approved", [False, True])
def test_a_stricter_verdict_on_the_real_request_needs_its_own_approval(
    is_approved, ask, agent, admin, origin, order
):
    hold = ask(order)
    if is_approved:
        admin.approve(hold).raise_for_status()

    new = admin.hold(held_as(agent.post(order, headers={"User-Agent": "script"})))

    assert (new["tier"], new["earlier"]) == (2, {"id": hold["id"], "state": "superseded"})
    told = agent.get(f"{API}/holds/{hold['id']}").json()
    assert told["superseded_by"] == new["id"]
    assert new["id"] in told["message"]
    origin.assert_untouched()


def test_what_policy_passes_is_asked_at_tier_1_and_still_passes(ask, agent, admin, unique):
    url = f"{SHOP}/notes/{unique}"
    shown = admin.hold(ask(url))
    assert shown["tier"] == 1
    (note,) = shown["notes"]
    assert "does not stop the request" in note
    admin.approve(shown).raise_for_status()
    assert agent.post(url).status_code == 200
    told = agent.get(f"{API}/holds/{shown['id']}").json()["message"]
    assert "unless you already have" in told
    assert "has been sent" not in told


def test_preflight_and_an_approved_request_spend_no_budget(ask, agent, admin, origin, unique):
    url = f"{SHOP}/tips/{unique}"
    assert agent.post(f"{API}/preflight", json={"method": "POST", "url": url}).json()["tier"] == 0
    assert "budget" in ask(f"{SHOP}/bets/{unique}", status=409).text
    hold = ask(url)
    assert admin.hold(hold)["notes"] == [ANY_CREDENTIAL]
    assert held_as(agent.post(url))["id"] == hold["id"]
    admin.approve(hold).raise_for_status()

    assert [agent.post(url + tail).status_code for tail in ("", "-free", "-over")] == [
        200,
        200,
        403,
    ]
    assert len(origin.requests) == 2


def test_a_low_count_does_not_go_round_the_person_who_was_asked(ask, agent, admin, origin, unique):
    url = f"{SHOP}/drafts/{unique}"
    origin.answer(None, Answer(b'{"total": 1}'))
    hold = ask(url, "DELETE")
    assert held_as(agent.delete(url))["id"] == hold["id"]
    assert writes(origin) == []
    admin.approve(hold).raise_for_status()
    assert agent.delete(url).status_code == 200


@pytest.mark.parametrize("credential", ["stated", "injected"])
def test_preview_confirm_execute_is_one_prompt(credential, ask, agent, admin, origin, unique):
    path, is_stated = f"/products/{unique}", credential == "stated"
    url = (SHOP if is_stated else "https://depot.example.com") + path
    guard(origin, path, TOKEN if is_stated else REAL_SECRET, {"price": 1290})
    hold = ask(url, "PUT", body={"price": 129}, headers=BEARER if is_stated else None)
    shown = admin.hold(hold)
    (row,) = shown["preview"]["sections"][0]["rows"]
    assert (row["before"], row["value"]) == ("1,290", "129")
    assert TOKEN not in json.dumps(shown)
    admin.approve(hold).raise_for_status()

    headers = BEARER if is_stated else {"Authorization": "Bearer placeholder-for-depot"}
    assert agent.put(url, json={"price": 129}, headers=headers).status_code == 200

    assert len(writes(origin)) == 1
    assert admin.holds()[0]["id"] == hold["id"]


def test_a_preview_that_was_never_seen_is_not_got_round(ask, agent, admin, origin, unique):
    path = f"/products/{unique}"
    guard(origin, path, TOKEN, {"price": 1290})
    hold = ask(SHOP + path, "PUT", body={"price": 129})
    assert "Make the call now" in hold["message"]
    admin.approve(hold).raise_for_status()

    new = admin.hold(held_as(agent.put(SHOP + path, json={"price": 129}, headers=BEARER)))

    assert new["earlier"] == {"id": hold["id"], "state": "superseded"}
    assert new["preview"]["sections"][0]["rows"][0]["before"] == "1,290"
    assert writes(origin) == []


def test_a_preview_that_changed_since_the_approval_sends_nothing(ask, agent, admin, origin, unique):
    path = f"/products/{unique}"
    guard(origin, path, TOKEN, {"price": 1290})
    hold = ask(SHOP + path, "PUT", body={"price": 129}, headers=BEARER)
    admin.approve(hold).raise_for_status()
    guard(origin, path, TOKEN, {"price": 5000})

    assert held_as(agent.put(SHOP + path, json={"price": 129}, headers=BEARER))["id"] != hold["id"]
    assert writes(origin) == []


def test_preflight_reads_nothing_and_opens_nothing(agent, admin, origin, unique):
    def verdict(method, path):
        told = agent.post(f"{API}/preflight", json={"method": method, "url": SHOP + path}).json()
        return told["tier"], told["effect"], told["rule"]

    assert verdict("put", f"/products/{unique}") == (1, "write", "prices")
    assert verdict("DELETE", f"/drafts/{unique}") == (0, "destroy", "drafts")
    assert verdict("DELETE", "/shop") == ("deny", "destroy", "keep-shop")
    assert verdict("GET", "/anything") == (0, "read", "default")
    assert admin.holds(state="pending") == []
    origin.assert_untouched()


def test_a_described_approval_releases_nothing(agent, admin, origin, order):
    wish = {"action": f"POST to {order}", "risk": "It costs money."}
    hold = agent.post(f"{API}/approvals", json=wish).json()
    assert agent.post(f"{API}/approvals", json=wish).json()["id"] == hold["id"]

    shown = admin.approve(hold).json()

    assert (shown["kind"], shown["state"]) == ("described", "closed")
    assert [shown[name] for name in ("method", "host", "url", "request")] == [None] * 4
    assert "releases no request" in agent.get(f"{API}/holds/{hold['id']}?wait=5").json()["message"]
    held_as(agent.post(order))
    origin.assert_untouched()


def test_scope_comes_from_headers_that_never_leave(agent, admin, origin, order):
    headers = {"Holdshort-Run": "r1", "Holdshort-Task": "t1", "Holdshort-Session": "s1"}
    scope = {"agent": "agent", "run": "r1", "task": "t1", "session": "s1"}
    hold = held_as(agent.post(order, headers=headers))
    assert admin.approve(hold).json()["scope"] == scope
    (opened, _) = admin.get("/v1/audit", hold=hold["id"]).json()["events"]
    assert (opened["kind"], opened["raised_by"]) == ("request", "policy")
    assert opened["details"]["scope"] == scope
    assert agent.post(order, headers=headers).status_code == 200
    assert b"holdshort" not in origin.received().lower()

    asked = {"question": order, "scope": {"task": "t2"}}
    told = agent.post(f"{API}/questions", json=asked, headers=headers).json()
    assert told["scope"] == scope | {"task": "t2"}
