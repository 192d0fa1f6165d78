"""Where MCP answers are edited: servers that compress, say too much, or never stop asking."""

import gzip
import json

import pytest

from holdshort.agent.mcp.mediator import LINE
from holdshort.features.grants.mcp_rounds import MOST_ROUNDS
from holdshort.request.lenses.mcp_answers import MAX_BYTES
from tests.support.origin import Answer, Origin
from tests.support.product import Product
from tests.support.waiting import PATIENCE, eventually

POLICY = """
packs:
  mcp:
    annotate: [mcp.example.com/mcp]
    route_elicitation: [mcp.example.com/mcp]
rules:
  - name: large
    match: {tool: ship}
    when: has(body.params.inputResponses) && body.params.inputResponses.q.content.euros > 100
    tier: 2
"""
URL = "https://mcp.example.com/mcp"
JSON, EVENTS = "application/json", "text/event-stream"
TOOLS = {"tools": [{"name": "ship", "description": "Ship an order."}]}
DONE = {"content": [{"type": "text", "text": "shipped"}]}
SCHEMA = {"type": "object", "properties": {"euros": {"type": "integer"}}}
FORM = {"method": "elicitation/create", "params": {"message": "Worth?", "requestedSchema": SCHEMA}}
UNEDITABLE = pytest.mark.parametrize("fault", ["compressed", "large"])
KINDS = pytest.mark.parametrize("kind", [JSON, EVENTS])


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mcp-limits")
    with Origin() as origin, Product(folder, origin, policy=POLICY) as product:
        yield product


def post(client, method, headers=None, **params):
    call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return client.post(URL, json=call, headers={"Accept": f"{JSON}, {EVENTS}", **(headers or {})})


def answer(request, result, kind=JSON, fault=None):
    if fault == "large":
        result = result | {"padding": "x" * (MAX_BYTES + (1 << 20))}
    body = json.dumps({"jsonrpc": "2.0", "id": json.loads(request.body)["id"], "result": result})
    body = (f"data: {body}\n\n" if kind == EVENTS else body).encode()
    headers = {"content-type": kind}
    if fault == "compressed":
        return Answer(gzip.compress(body), headers=headers | {"content-encoding": "gzip"})
    return Answer(body, headers=headers)


def asking(origin, rounds, **how):
    """A server that asks this many questions, and then answers `how`."""

    def serve(request):
        if (number := len(origin.requests)) > rounds:
            return answer(request, DONE, **how)
        asked = {"inputRequests": {"q": FORM}, "requestState": f"s{number}"}
        return answer(request, {"resultType": "input_required", **asked})

    origin.answer(None, serve)


def pending(admin, kind):
    def found():
        return [hold for hold in admin.holds(state="pending") if hold["kind"] == kind]

    (hold,) = eventually(found, f"a pending {kind}")
    return hold


def fill_in(admin, euros=1):
    path = f"/v1/holds/{pending(admin, 'question')['id']}/answer"
    admin.post(path, action="accept", content={"euros": euros}).raise_for_status()


def message_in(reply):
    (message,) = [line.removeprefix("data: ") for line in reply.text.splitlines() if "{" in line]
    return json.loads(message)


@pytest.fixture
def ship(agent, admin, background, unique):
    """An approved call, under way."""

    def ship(headers=None):
        params = {"name": "ship", "arguments": {"order": unique}}
        call = background(post, agent, "tools/call", headers, **params)
        admin.approve(pending(admin, "request")).raise_for_status()
        return call

    return ship


@KINDS
@pytest.mark.parametrize("fault", [None, "compressed", "large"])
def test_a_list_that_cannot_be_edited_passes_whole(agent, origin, kind, fault):
    origin.answer(None, lambda request: answer(request, TOOLS, kind, fault))

    (tool,) = message_in(post(agent, "tools/list"))["result"]["tools"]

    assert tool["description"] == "Ship an order." + ("" if fault else f"\n\n{LINE}")
    assert origin.requests[0].header("accept-encoding") == "identity"


@KINDS
@UNEDITABLE
def test_a_result_that_cannot_be_edited_after_a_routed_round_is_never_called_unsent(
    ship, admin, origin, kind, fault
):
    asking(origin, 1, kind=kind, fault=fault)
    call = ship()
    fill_in(admin)

    told = message_in(call.result(PATIENCE))

    assert (told["id"], told["result"]["isError"]) == (1, True)
    assert "Check with a read" in told["result"]["content"][0]["text"]
    assert len(origin.requests) == 2


def test_a_server_that_never_stops_asking_runs_out_of_rounds(ship, agent, admin, origin, unique):
    asking(origin, 100)
    call = ship()
    for _ in range(MOST_ROUNDS):
        fill_in(admin)

    told = message_in(call.result(PATIENCE))
    assert (told["id"], told["result"]["resultType"]) == (1, "input_required")
    one_more = post(
        agent,
        "tools/call",
        {"Holdshort-Wait": "0"},
        name="ship",
        arguments={"order": unique},
        requestState=told["result"]["requestState"],
        inputResponses={"q": {"action": "accept", "content": {"euros": 1}}},
    )

    assert one_more.headers["holdshort-status"] == "pending"
    assert len(origin.requests) == 1 + MOST_ROUNDS


def test_a_routed_round_that_is_held_afresh_outlasts_the_calls_own_wait(
    agent, admin, origin, background, unique
):
    asking(origin, 1)
    params = {"name": "ship", "arguments": {"order": unique}}
    hasty = (agent, "tools/call", {"Holdshort-Wait": "0"})
    post(*hasty, **params)
    admin.approve(pending(admin, "request")).raise_for_status()
    call = background(post, *hasty, **params)
    fill_in(admin, euros=500)

    held = admin.wait_for(pending(admin, "request"), waiting=True)
    assert (held["rule"], len(origin.requests)) == ("large", 1)
    admin.approve(held).raise_for_status()

    assert message_in(call.result(PATIENCE))["result"] == DONE


def test_no_tool_promises_an_approval_in_shadow_mode(tmp_path):
    with Origin() as origin, Product(tmp_path, origin, "--shadow", policy=POLICY) as product:
        origin.answer(None, lambda request: answer(request, TOOLS))
        with product.client() as agent:
            assert post(agent, "tools/list").json()["result"] == TOOLS
