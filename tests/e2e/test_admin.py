"""Tokens and the admin API of the running product."""

import base64
import gzip
import json
import signal
import socket
from urllib.parse import urlsplit

from tests.support import stores
from tests.support.origin import Answer
from tests.support.product import cli
from tests.support.waiting import eventually

SHOP = "https://shop.example.com"


def test_only_a_role_that_decides_can_release_a_write(held, product, origin):
    hold, call = held

    assert product.anonymous.approve(hold).status_code == 401
    for role in ("agent", "auditor", "operator"):
        assert product.person(role).approve(hold).status_code == 403
    origin.assert_untouched()

    product.person("approver", "person-1").approve(hold, "Looks right.").raise_for_status()

    assert call.result().status_code == 200
    events = product.person("auditor").get("/v1/audit", hold=hold["id"]).json()["events"]
    (approval,) = [event for event in events if event["type"] == "hold.approved"]
    assert (approval["actor"], approval["reason"]) == ("person-1", "Looks right.")


def test_a_token_works_once_made_and_stops_once_revoked(product, unique):
    person = product.person("operator", unique)
    assert person.get("/v1/status").json()["caller"]["person"] == unique
    (made,) = [event for event in product.audit() if event.get("person") == unique]

    revoked = cli("token", "revoke", made["token"], "--data-dir", product.data_dir)

    assert revoked.returncode == 0, revoked.stderr
    assert person.get("/v1/holds").status_code == 401


def test_the_download_is_the_body_that_an_approval_sends(agent, admin, origin, background, unique):
    body = b"row of data, \xff\n" * 20_000
    call = background(agent.put, f"{SHOP}/{unique}", content=body)
    hold = admin.wait_for_hold(unique)

    download = admin.get(f"/v1/holds/{hold['id']}/body").content
    admin.approve(hold, digest=hold["digest"]).raise_for_status()

    assert hold["request"]["body_truncated"]
    assert hold["request"]["body_binary"]
    assert call.result().status_code == 200
    assert download == body == origin.wait_for_request(f"/{unique}").body


def test_a_kill_names_the_waiting_client_that_it_stopped(held, admin, origin):
    hold, call = held

    kill = admin.kill(host="SHOP.example.com.").json()

    assert [flight["hold"] for flight in kill["stopped"]["items"]] == [hold["id"]]
    assert call.result().headers["holdshort-status"] == "killed"
    origin.assert_untouched()


def test_a_kill_acts_though_its_client_gave_up_on_a_stalled_process(product, admin, unique):
    address, body = urlsplit(product.admin_url), json.dumps({"reason": unique})
    head = f"POST /v1/kill HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {admin.token}"

    product.process.send_signal(signal.SIGSTOP)
    try:
        with socket.create_connection((address.hostname, address.port)) as client:
            client.sendall(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
    finally:
        product.process.send_signal(signal.SIGCONT)

    eventually(lambda: unique in admin.get("/v1/status").text, "the kill to be in force")


def test_credentials_reach_the_origin_and_nowhere_else(launch, background):
    product = launch(
        policy="""
rules:
  - {name: free, match: {path: /free}, tier: 0}
  - {name: never, match: {path: /never}, deny: Not this.}
"""
    )
    admin = product.admin
    places = ("bearer", "key", "cookie", "query", "json", "form", "proxy", "answer")
    secret = {place: f"Zq7{place}9f3b1c5d7e2a4860" for place in places}
    proxy_login = base64.b64encode(f"bot:{secret['proxy']}".encode()).decode()
    headers = {
        "Authorization": f"Bearer {secret['bearer']}",
        "X-Api-Key": secret["key"],
        "Cookie": f"session={secret['cookie']}",
        "Proxy-Authorization": f"Basic {proxy_login}",
    }
    document = {"note": "plain-to-see", "password": secret["json"]}
    zipped = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    bodies = {
        "json": {"json": document},
        "form": {"data": {"client_secret": secret["form"]}},
        "gzip": {"content": gzip.compress(json.dumps(document).encode()), "headers": zipped},
    }
    product.origin.answer(None, Answer(json.dumps({"token": secret["answer"]}).encode()))
    shown = []
    with product.client(headers=headers, params={"api_key": secret["query"]}) as agent:
        assert agent.get(f"{SHOP}/read").status_code == 200
        assert agent.post(f"{SHOP}/free", json=document).status_code == 200
        assert agent.post(f"{SHOP}/never", json=document).status_code == 403
        for name, body in bodies.items():
            call = background(agent.post, f"{SHOP}/{name}", **body)
            hold = admin.wait_for_hold(f"/{name}")
            shown.append(admin.approve(hold).text)
            assert call.result().status_code == 200
            shown.append(admin.get(f"/v1/holds/{hold['id']}/body").text)
        admin.kill().raise_for_status()
        assert agent.post(f"{SHOP}/late", json=document).status_code == 403
    eventually(lambda: "/late" in product.stdout(), "the last verdict to be logged")
    shown += [admin.get(path).text for path in ("/v1/holds", "/v1/audit", "/v1/status", "/metrics")]
    product.crash()  # leaves the write-ahead log, with every version of every page

    kept = {
        "the admin API": "".join(shown),
        "the log": product.stdout() + product.stderr(),
        "the data folder": stores.contents(product.data_dir).decode("latin-1"),
        "the audit log": json.dumps(product.audit()),
    }
    sent = product.origin.wait_for_request("/json")
    assert sent.header("authorization") == headers["Authorization"]
    assert secret["query"] in sent.target
    assert json.loads(sent.body) == document
    assert "plain-to-see" in kept["the admin API"]
    for where, text in kept.items():
        assert "shop.example.com/json" in text, where
        leaked = [value for value in (*secret.values(), proxy_login, admin.token) if value in text]
        assert leaked == [], where
