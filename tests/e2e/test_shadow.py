"""`--shadow` and `--record`: trying a policy on real traffic."""

import json

import pytest

from tests.support.origin import Origin
from tests.support.product import Product, cli
from tests.support.waiting import eventually

SHOP = "https://shop.example.com"
POLICY = """\
rules:
  - {name: keep, match: {method: DELETE}, deny: Deleted by people.}
  - {name: export, match: {path: /export}, tier: 1}
  - {name: upload, match: {method: PUT, path: /upload}, tier: 0}
"""


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shadow")
    flags = ("--shadow", "--record", folder / "recording.jsonl")
    with Origin() as origin, Product(folder, origin, *flags, policy=POLICY) as product:
        yield product


def test_what_would_be_held_leaves_and_is_audited_and_counted(product, agent, origin, admin):
    assert agent.post(f"{SHOP}/orders", content=b"socks").status_code == 200

    assert [request.body for request in origin.requests] == [b"socks"]
    assert admin.holds() == []
    shadowed = [each for each in product.audit() if each["type"] == "request.shadowed"]
    assert (shadowed[-1]["tier"], shadowed[-1]["details"]["url"]) == (1, f"{SHOP}/orders")
    page = product.anonymous.get("/metrics").text
    assert 'requests_total{effect="write",verdict="shadowed"} 0.0' not in page
    assert 'requests_total{effect="pay",verdict="shadowed"} 0.0' in page


def test_denials_and_kills_still_act(agent, origin, admin):
    assert agent.delete(f"{SHOP}/orders/1").headers["holdshort-status"] == "denied"
    admin.kill().raise_for_status()

    assert agent.post(f"{SHOP}/orders").headers["holdshort-status"] == "killed"
    assert agent.get(f"{SHOP}/export").headers["holdshort-status"] == "killed"
    assert agent.get(f"{SHOP}/orders").status_code == 200
    assert origin.seen() == ["GET /orders"]


def test_it_says_so_everywhere(product, admin):
    assert "SHADOW MODE" in product.stderr()
    assert "SHADOW MODE" in product.cli("status").stdout
    assert admin.get("/v1/status").json()["shadow"] is True
    assert "holdshort_shadow_mode 1.0" in product.anonymous.get("/metrics").text
    assert "policy.shadowed" in [each["type"] for each in product.audit()]
    assert ("warning", "shadow_mode") in [(line["level"], line["event"]) for line in product.log()]


def test_the_recording_has_no_credential_and_replays(product, agent, origin, tmp_path):
    file = product.data_dir.parent / "recording.jsonl"
    headers = {"Authorization": "Bearer hunter2hunter2"}
    agent.post(f"{SHOP}/search?api_key=hunter2key", headers=headers, json={"password": "hunter2pw"})
    agent.put(f"{SHOP}/upload", content=iter([b"one", b"two"]))
    eventually(lambda: "/upload" in file.read_text(), "the recording")

    assert origin.requests[-1].body == b"onetwo"
    assert "hunter2" not in file.read_text()
    assert json.loads(file.read_text().splitlines()[-1])["body_omitted"] == "streamed"
    (tmp_path / "new.yaml").write_text(POLICY + "  - {match: {path: /search}, deny: No searching.}")
    report = json.loads(
        cli("policy", "replay", file, "--policy", tmp_path / "new.yaml", "--json").stdout
    )
    assert [(each["count"], each["after"]["tier"]) for each in report["changes"]] == [(1, "deny")]
