"""A restart makes no verdict laxer."""

import json

import pytest

from tests.support.origin import Answer
from tests.support.product import cli
from tests.support.waiting import eventually

MCP = "https://tools.example.com/mcp/s3cret-in-the-path"
HINTED = """
packs: {mcp: {trust: [tools.example.com/mcp/s3cret-in-the-path]}}
rules:
  - {match: {operation: tools/call}, when: hints.destructive, deny: Nothing destructive.}
  - {match: {operation: tools/call}, tier: 0}
"""
TRIPWIRES = """
rules:
  - {match: {path: /never}, deny: Never.}
  - {match: {path: /beacon}, deny: No telemetry., quiet: true}
tripwires:
  - {%s: 3, within: 1h, level: all}
"""


def rpc(product, method, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    with product.client() as agent:
        reply = agent.post(MCP, json=message)
    return reply.headers.get("holdshort-status", "sent")


def test_a_denial_of_destructive_tools_holds_before_a_list_and_after_a_crash(launch):
    product = launch(policy=HINTED)
    tools = [
        {"name": "look", "annotations": {"readOnlyHint": True}},
        {"name": "add", "annotations": {"destructiveHint": False}},
        {"name": "wipe", "annotations": {"destructiveHint": True}},
        {"name": "bare"},
    ]
    listing = json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"tools": tools}}).encode()
    product.origin.answer("/mcp/s3cret-in-the-path", Answer(listing))

    def outcomes():
        return [rpc(product, "tools/call", name=tool["name"]) for tool in tools]

    assert outcomes() == ["denied"] * 4
    rpc(product, "tools/list")
    product.crash()
    product.start()

    assert outcomes() == ["sent", "sent", "denied", "denied"]
    assert len(product.origin.requests) == 3
    assert b"s3cret" not in (product.data_dir / "tool-hints.json").read_bytes()

    product.crash()
    (product.data_dir / "tool-hints.json").write_text("[1")
    product.start()

    assert outcomes() == ["denied"] * 4


@pytest.mark.parametrize("kind", ["denials", "holds", "rejections"])
def test_a_tripwire_counts_across_restarts_until_its_kill_is_lifted(launch, kind):
    product = launch(policy=TRIPWIRES % kind, wait="0s")
    paths = map(str, range(100))

    def strike():
        with product.client() as agent:
            agent.post("https://shop.example.com/beacon")
            path = "never" if kind == "denials" else next(paths)
            reply = agent.post(f"https://shop.example.com/{path}")
        if kind == "rejections":
            product.admin.reject({"id": reply.headers["holdshort-hold"]}).raise_for_status()

    def restart():
        product.stop()
        product.start()

    def killings():
        return [event["source"] for event in product.audit() if event["type"] == "kill.set"]

    strike()
    restart()
    strike()
    restart()
    assert killings() == []
    strike()
    assert eventually(killings, "the tripwire's kill") == ["tripwire"]

    product.admin.resume().raise_for_status()
    restart()
    strike()
    product.stop()
    assert killings() == ["tripwire"]


@pytest.mark.parametrize("content", ["", "\ufeff\r\n", "# rules: []\n", "---\n", "{}"])
def test_an_empty_policy_file_stops_the_start(tmp_path, content):
    (policy := tmp_path / "policy.yaml").write_text(content)
    where = ("--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0", "--data-dir", tmp_path / "data")

    result = cli("run", *where, "--policy", policy)

    assert result.returncode != 0
    assert "policy.yaml: the file is empty" in result.stderr
