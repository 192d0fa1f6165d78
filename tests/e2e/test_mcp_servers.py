"""A real MCP server and a real client, with the proxy between them."""

import asyncio

import httpx2
import pytest
from mcp import Client, types
from mcp.client.sse import sse_client
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, KNOWN_PROTOCOL_VERSIONS

from holdshort.agent.mcp.mediator import LINE
from tests.support.mcp_shop import Shop, connect
from tests.support.origin import Origin
from tests.support.product import Product
from tests.support.waiting import PATIENCE, eventually

POLICY = """
limits: {holds_per_agent: 10}
packs:
  mcp:
    at: [mcp.example.com/messages]
    trust: [mcp.example.com:443/mcp, mcp.example.com:8443/mcp]
    annotate: [mcp.example.com:8443/mcp]
    route_elicitation: [mcp.example.com:8443/mcp]
rules:
  - name: free
    match: {tool: ship}
    when: has(args.order) && args.order == "free"
    tier: 0
"""
TRUSTED, OLDER = "https://mcp.example.com/mcp", "https://mcp.example.com/sse"
EDITED = "https://mcp.example.com:8443/mcp"
ERAS = LEGACY, MODERN = "2025-11-25", "2026-07-28"
WITH_ELICITATION = ["2025-06-18", *ERAS]
ANSWERS = {"name": "Post", "euros": 40}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mcp")
    with Origin() as origin:
        (folder / "shop.pem").write_bytes(origin.authority.issue_pem("mcp.example.com"))
        with Shop(folder / "shop.pem") as shop:
            routes = [f"::{shop.address}"]
            with Product(folder, origin, policy=POLICY, connect_to=routes) as product:
                yield product, shop


@pytest.fixture(scope="module")
def shared_product(world):
    return world[0]


@pytest.fixture
def shop(world):
    shop = world[1]
    shop.done.clear()
    shop.may_finish.clear()
    yield shop
    shop.may_finish.set()


@pytest.fixture
def speaking(product, monkeypatch):
    """`speaking(revision, url)` connects a client that offers that revision."""

    def speaking(revision, url, **options):
        if revision not in HANDSHAKE_PROTOCOL_VERSIONS:
            return connect(product, url, revision, **options)
        monkeypatch.setattr("mcp.client.session.LATEST_HANDSHAKE_VERSION", revision)
        return connect(product, url, "legacy", **options)

    return speaking


async def pending(admin, kind="request"):
    def found():
        return [hold for hold in admin.holds(state="pending") if hold["kind"] == kind]

    (hold,) = await asyncio.to_thread(eventually, found, f"a pending {kind}")
    return admin.hold(hold)


async def approved(admin, call):
    """The call under way, and its hold."""
    task = asyncio.create_task(call)
    hold = await pending(admin)
    admin.approve(hold).raise_for_status()
    return task, hold


async def answer(admin, action="accept", **content):
    question = await pending(admin, "question")
    body = {"action": action} | ({"content": content} if content else {})
    admin.post(f"/v1/holds/{question['id']}/answer", **body).raise_for_status()
    return question


async def fill_in(_, params):
    content = {name: ANSWERS[name] for name in params.requested_schema["properties"]}
    return types.ElicitResult(action="accept", content=content)


def text(result):
    return result.content[0].text


@pytest.mark.parametrize("revision", KNOWN_PROTOCOL_VERSIONS)
async def test_read_only_and_destructive_tools_work(speaking, admin, shop, revision):
    progress = []

    async def on_progress(done, total, message):
        progress.append((done, total, message))
        shop.may_finish.set()  # so the tool ends only if its stream is not held back

    async with speaking(revision, TRUSTED) as client:
        assert client.protocol_version == revision
        tools = (await client.list_tools()).tools
        assert [tool.description for tool in tools] == [
            "Count an item.",
            "Empty a table.",
            "Ship an order.",
        ]
        assert text(await client.call_tool("stock", {"item": "nails"})) == "7 of nails"

        purge = client.call_tool("purge", {"table": revision}, progress_callback=on_progress)
        call, hold = await approved(admin, purge)
        assert (hold["tier"], hold["effect"]) == (2, "destroy")
        assert text(await call) == f"purged {revision}"
        assert progress == [(1, 2, "half")]

    assert shop.done == [("purge", revision)]


@pytest.mark.parametrize("revision", WITH_ELICITATION)
async def test_an_eliciting_tool_is_approved_once(speaking, admin, shop, revision):
    async with speaking(revision, TRUSTED, elicitation_callback=fill_in) as client:
        call, _ = await approved(admin, client.call_tool("ship", {"order": revision}))
        assert text(await call) == f"shipped {revision}"
    assert shop.done == [("ship", revision, "Post", 40)]


async def test_elicitation_passes_on_the_older_transport(product, admin, shop):
    def http(**options):
        return httpx2.AsyncClient(
            proxy=product.proxy_url, verify=product.trust(), trust_env=False, timeout=PATIENCE
        )

    transport = sse_client(OLDER, httpx_client_factory=http)
    async with Client(transport, mode="legacy", elicitation_callback=fill_in) as client:
        call, _ = await approved(admin, client.call_tool("ship", {"order": "old"}))
        assert text(await call) == "shipped old"
    assert shop.done == [("ship", "old", "Post", 40)]


class Rounds:
    """A client that makes each round of one call by hand."""

    def __init__(self, client, order):
        self._client, self._order = client, order

    async def call(self, after=None, **changes):
        given = {"arguments": {"order": self._order}}
        if after:
            asked = after.input_requests.items()
            answers = {key: await fill_in(None, each.params) for key, each in asked}
            given |= {"input_responses": answers, "request_state": after.request_state}
        session = self._client.session
        return await session.call_tool("ship", allow_input_required=True, **given | changes)


@pytest.fixture
def by_hand(speaking):
    headers = {"Holdshort-Wait": "0"}
    return lambda: speaking(MODERN, TRUSTED, headers=headers, elicitation_callback=fill_in)


def is_held(result):
    return isinstance(result, types.CallToolResult) and "has not sent" in text(result)


async def first_question(rounds, admin):
    assert is_held(await rounds.call())
    admin.approve(await pending(admin)).raise_for_status()
    return await rounds.call()


async def test_no_round_of_an_approved_call_is_sent_twice(by_hand, admin, shop, unique):
    async with by_hand() as client:
        rounds = Rounds(client, unique)
        first = await first_question(rounds, admin)
        second = await rounds.call(first)
        assert is_held(await rounds.call(first))
        last = await asyncio.gather(rounds.call(second), rounds.call(second))
        assert sorted(map(is_held, last)) == [False, True]
        assert is_held(await rounds.call(second))
        assert is_held(await rounds.call())
    assert shop.done == [("ship", unique, "Post", 40)]
    grant = admin.get("/v1/grants", kind="continuation").json()["grants"][0]
    assert (grant["state"], grant["used"]) == ("spent", 2)


@pytest.mark.parametrize(
    "change",
    [
        {"arguments": {"order": "another"}},
        {"request_state": "made-up"},
        {"input_responses": {"unasked": types.ElicitResult(action="accept", content={})}},
        {"meta": {"priority": "high"}},
    ],
    ids=lambda change: next(iter(change)),
)
async def test_a_round_that_differs_is_held_afresh(by_hand, admin, shop, unique, change):
    async with by_hand() as client:
        rounds = Rounds(client, unique)
        first = await first_question(rounds, admin)
        assert is_held(await rounds.call(first, **change))
        assert not is_held(await rounds.call(first))


async def test_a_call_goes_on_at_a_server_that_the_policy_does_not_name(speaking, admin, unique):
    url = "https://mcp.example.com:9443/mcp"
    async with speaking(MODERN, url, elicitation_callback=fill_in) as client:
        rounds = Rounds(client, unique)
        first, _ = await approved(admin, rounds.call())
        (asked,) = (await rounds.call(await first)).input_requests.values()
    assert asked.params.message == "How much insurance with Post?"


async def test_a_kill_between_rounds_ends_the_approval(by_hand, admin, shop, unique):
    async with by_hand() as client:
        rounds = Rounds(client, unique)
        first = await first_question(rounds, admin)
        admin.kill().raise_for_status()
        assert "kill switch" in text(await rounds.call(first))
        admin.resume().raise_for_status()
        assert is_held(await rounds.call(first))


@pytest.mark.parametrize("revision", ERAS)
async def test_only_gated_tools_are_annotated(speaking, revision):
    async with speaking(revision, EDITED) as client:
        tools = (await client.list_tools()).tools
    assert {tool.name: tool.description for tool in tools} == {
        "stock": "Count an item.",
        "purge": f"Empty a table.\n\n{LINE}",
        "ship": f"Ship an order.\n\n{LINE}",
    }


@pytest.mark.parametrize("revision", ERAS)
async def test_progress_streams_where_answers_are_edited(speaking, admin, shop, revision):
    async def on_progress(*_):
        shop.may_finish.set()

    async with speaking(revision, EDITED) as client:
        purge = client.call_tool("purge", {"table": "logs"}, progress_callback=on_progress)
        call, _ = await approved(admin, purge)
        assert text(await call) == "purged logs"


@pytest.mark.parametrize("revision", WITH_ELICITATION)
async def test_the_inbox_answers_for_a_client_that_cannot(speaking, admin, shop, revision, unique):
    async with speaking(revision, EDITED) as client:
        call, _ = await approved(admin, client.call_tool("ship", {"order": unique}))
        asked = (await answer(admin, name="Rail"))["question"]
        await answer(admin, euros=12)
        assert text(await call) == f"shipped {unique}"
    assert (asked["text"], asked["asked_by"]) == (f"Which carrier for {unique}?", "mcp.example.com")
    assert shop.done == [("ship", unique, "Rail", 12)]


@pytest.mark.parametrize("revision", ERAS)
async def test_the_server_hears_that_a_question_was_declined(
    speaking, admin, shop, revision, unique
):
    async with speaking(revision, EDITED) as client:
        call, _ = await approved(admin, client.call_tool("ship", {"order": unique}))
        await answer(admin, "decline")
        assert "decline" in text(await call)
    assert shop.done == []


@pytest.mark.parametrize(("revision", "told"), [(LEGACY, "cancel"), (MODERN, "kill switch")])
async def test_a_kill_ends_a_routed_question(speaking, admin, shop, revision, told, unique):
    async with speaking(revision, EDITED) as client:
        call, _ = await approved(admin, client.call_tool("ship", {"order": unique}))
        question = await pending(admin, "question")
        admin.kill(host="mcp.example.com").raise_for_status()
        result = await call
    assert result.is_error
    assert told in text(result)
    admin.wait_for(question, state="withdrawn")
    assert shop.done == []


@pytest.mark.parametrize("revision", ERAS)
async def test_a_question_is_withdrawn_when_its_client_leaves(speaking, admin, revision, unique):
    async with speaking(revision, EDITED) as client:
        call, _ = await approved(admin, client.call_tool("ship", {"order": unique}))
        question = await pending(admin, "question")
        call.cancel()
        await asyncio.to_thread(admin.wait_for, question, state="withdrawn")


@pytest.mark.parametrize(("revision", "told"), [(LEGACY, "cancel"), (MODERN, "in a loop")])
async def test_routed_questions_count_against_the_bounds(
    speaking, agent, shop, revision, told, unique
):
    for number in range(10):
        approval = {"action": f"Step {number} of {unique}", "risk": "None."}
        agent.post("http://holdshort.internal/v1/approvals", json=approval)
    async with speaking(revision, EDITED) as client:
        assert told in text(await client.call_tool("ship", {"order": "free"}))
    assert shop.done == []
