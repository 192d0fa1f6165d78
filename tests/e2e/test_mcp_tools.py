"""Holdshort's own MCP server, met by the official client over HTTP and on stdio."""

import asyncio
import socket
import sys
from urllib.parse import parse_qs

import pytest
import stripe
from mcp import Client, MCPError, StdioServerParameters

from tests.support.mcp_shop import connect
from tests.support.origin import Answer, Origin
from tests.support.product import Product, environment

URL = "http://holdshort.internal/mcp"
REFUNDS = "https://api.stripe.com/v1/refunds"
ERAS = ["legacy", "2026-07-28"]
QUESTION = {
    "question": "Which region?",
    "schema": {"type": "object", "properties": {"region": {"enum": ["eu", "us"]}}},
}


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    with Origin() as origin, Product(tmp_path_factory.mktemp("mcp"), origin, wait="0s") as product:
        yield product


@pytest.fixture
def refund(product, monkeypatch):
    product.origin.answer(None, Answer(b'{"id": "re_1", "object": "refund"}'))
    monkeypatch.setattr(stripe, "ca_bundle_path", str(product.ca_file))
    http = stripe.RequestsClient(proxy=product.proxy_url)
    client = stripe.StripeClient("sk_test_1", http_client=http)
    return lambda **fields: client.v1.refunds.create(fields)


async def use(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content


async def complaint(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def on_stdio(address, folder, **variables):
    arguments = ["-m", "holdshort", "mcp", "--proxy", address, "--data-dir", str(folder)]
    env = environment(**variables)
    return Client(StdioServerParameters(command=sys.executable, args=arguments, env=env))


@pytest.mark.parametrize("mode", ERAS)
async def test_asking_ahead_costs_the_approver_one_decision(
    product, admin, origin, refund, mode, unique
):
    before = len(admin.holds())
    request = {"method": "POST", "url": REFUNDS, "body": {"charge": unique, "amount": 4900}}
    async with connect(product, URL, mode) as client:
        gates = await use(client, "list_gates", host="api.stripe.com")
        verdict = await use(client, "preflight", **request)
        assert verdict["rule"] in [gate["rule"] for gate in gates["gates"]]
        assert verdict["tier"] > 0

        words = {"action": "Refund a double charge.", "risk": "It cannot be undone."}
        hold = await use(client, "request_approval", request=request, **words)
        waiting = asyncio.create_task(use(client, "wait", hold_id=hold["id"]))
        admin.approve(hold).raise_for_status()
        assert (await waiting)["state"] == "approved"
        origin.assert_untouched()

        with pytest.raises(stripe.PermissionError, match="has not sent"):
            refund(charge=unique, amount=490000)
        assert refund(charge=unique, amount=4900).id == "re_1"
        assert (await use(client, "wait", hold_id=hold["id"]))["state"] == "sent"

    (sent,) = origin.requests
    assert parse_qs(sent.body.decode()) == {"charge": [unique], "amount": ["4900"]}
    assert len(admin.hold(hold)["decisions"]) == 1
    (different,) = admin.holds(state="pending")
    assert (different["raised_by"], len(admin.holds())) == ("policy", before + 2)


async def test_a_plan_of_several_requests_costs_one_decision(product, admin, refund, unique):
    bodies = [{"charge": unique, "amount": amount} for amount in (100, 200)]
    requests = [{"method": "POST", "url": REFUNDS, "body": each} for each in bodies]
    async with connect(product, URL, "auto") as client:
        words = {"action": "Refund two double charges.", "risk": "It cannot be undone."}
        plan = await use(client, "request_approval", requests=requests, **words)
        admin.approve(plan).raise_for_status()

        assert (await use(client, "wait", hold_id=plan["id"]))["state"] == "approved"
        assert [refund(**each).id for each in bodies] == ["re_1", "re_1"]
        await use(client, "withdraw", hold_id=plan["id"])


async def test_annotations_say_which_tools_change_anything(product):
    async with connect(product, URL, "auto") as client:
        tools = (await client.list_tools()).tools
    hints = {
        each.name: (each.annotations.read_only_hint, each.annotations.destructive_hint)
        for each in tools
    }
    assert hints == {
        "list_gates": (True, False),
        "preflight": (True, False),
        "request_approval": (False, False),
        "ask": (False, False),
        "wait": (True, False),
        "withdraw": (False, True),
    }
    assert "$ref" not in str([each.input_schema for each in tools])


async def test_a_question_gets_its_answer_and_the_scope_of_the_connection(product, admin, unique):
    async with connect(product, URL, "auto", headers={"Holdshort-Run": unique}) as client:
        hold = await use(client, "ask", **QUESTION)
        assert (await use(client, "wait", hold_id=hold["id"], seconds=0))["state"] == "pending"
        answer = {"action": "accept", "content": {"region": "eu"}}
        admin.post(f"/v1/holds/{hold['id']}/answer", **answer).raise_for_status()
        assert (await use(client, "wait", hold_id=hold["id"]))["answer"] == answer
    assert admin.hold(hold)["scope"]["run"] == unique


async def test_a_mistake_gets_a_message_that_names_it(product, admin):
    async with connect(product, URL, "auto") as client:
        assert '"risk" is required' in await complaint(client, "request_approval", action="Go.")
        assert '"question"' in await complaint(client, "ask", question="Why? " * 1000)
        assert '"seconds"' in await complaint(client, "wait", hold_id="h_1", seconds=9999)
        assert '"hold_id"' in await complaint(client, "withdraw", hold_id="../gates")
        assert "h_1" in await complaint(client, "wait", hold_id="h_1")
        with pytest.raises(MCPError, match="list_gates"):
            await client.call_tool("approve", {})
        admin.kill().raise_for_status()
        assert "kill switch" in await complaint(client, "ask", **QUESTION)


def test_a_web_page_is_turned_away(product):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    headers = {"Accept": "application/json, text/event-stream"}

    def status(**more):
        url = f"{product.proxy_url}/mcp"
        return product.direct.post(url, json=call, headers=headers | more).status_code

    assert (status(), status(Origin="https://page.example.com")) == (200, 403)


async def test_on_stdio_an_agent_is_named_by_its_token_and_sees_only_its_own(
    product, admin, tmp_path, unique
):
    token = product.person("agent", "billing").token
    async with (
        on_stdio(product.proxy_address, tmp_path, HOLDSHORT_AGENT_TOKEN=token) as billing,
        connect(product, URL, "auto") as other,
    ):
        hold = await use(billing, "ask", question=f"Is {unique} paid?")
        assert hold["agent"] == "billing"
        for tool in ("wait", "withdraw"):
            assert "no hold" in await complaint(other, tool, hold_id=hold["id"])
        assert (await use(billing, "withdraw", hold_id=hold["id"]))["state"] == "withdrawn"
    assert list(tmp_path.iterdir()) == []


async def test_on_stdio_a_proxy_that_is_not_running_is_an_error_of_the_tool(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        async with on_stdio(f"127.0.0.1:{unused.getsockname()[1]}", tmp_path) as client:
            assert "cannot be reached" in await complaint(client, "list_gates")
