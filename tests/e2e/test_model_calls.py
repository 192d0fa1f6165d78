"""A model call is judged alike as a POST and as a WebSocket message, however long it is."""

import gzip
import json

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.product import Product
from tests.support.sockets import SocketOrigin, threaded_trust
from tests.support.waiting import PATIENCE

try:
    from compression import zstd
except ImportError:  # before Python 3.14
    from backports import zstd

HOST = "api.openai.com"
POLICY = f"""
rules:
  - name: no-old-model
    match: {{host: {HOST}, method: POST, path: /v1/responses}}
    when: has(body.model) && body.model == "old"
    deny: That model is retired.
"""
REMOTE_TOOLS = [{"type": "mcp", "server_label": "shop"}]


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model-calls")
    with SocketOrigin(HOST) as origin, Product(folder, origin, policy=POLICY) as product:
        yield product


@pytest.fixture
def dial(product):
    tls = threaded_trust(product)
    url = f"wss://{HOST}/v1/responses"
    return lambda: connect(
        url, proxy=product.proxy_url, ssl=tls, open_timeout=PATIENCE, max_size=None
    )


def call(**fields):
    return json.dumps({"type": "response.create", "model": "m", **fields})


def long_conversation():
    """5,000 items and 10 MB."""
    output = {"type": "function_call_output", "output": "x" * 2000}
    return [output | {"call_id": f"call_{number}"} for number in range(5000)]


def assert_passes(socket, message):
    socket.send(message)
    assert socket.recv(PATIENCE) == message


def why_it_closes(socket):
    with pytest.raises(ConnectionClosed) as closed:
        socket.recv(PATIENCE)
    return closed.value.rcvd.reason


def test_a_conversation_passes_whatever_it_quotes(dial):
    with dial() as socket:
        assert_passes(socket, call(input="GET /find?q=1&type=a&tools=b&input=c&prompt=d"))
        assert_passes(socket, call(input="The token is ghp_" + "Zk8q4Tn1x" * 4))


def test_a_long_conversation_passes_as_a_message(dial):
    with dial() as socket:
        assert_passes(socket, call(input=long_conversation()))


def test_a_call_with_remote_tools_waits_for_approval(dial, admin, origin, unique):
    plain, remote = call(input="Hello"), call(input=unique, tools=REMOTE_TOOLS)
    with dial() as socket:
        received = origin.next_socket()
        assert_passes(socket, plain)
        socket.send(remote)
        hold = admin.wait_for_hold("/v1/responses")
        assert (hold["rule"], received.messages) == ("openai.remote-tools", [plain])

        admin.approve(hold).raise_for_status()

        assert socket.recv(PATIENCE) == remote
    assert received.until_closed() == [plain, remote]


def test_the_operators_rule_for_the_post_applies_to_a_message(dial, origin):
    with dial() as socket:
        socket.send(call(model="old"))
        assert "That model is retired." in why_it_closes(socket)
    assert origin.next_socket().until_closed() == []


def test_a_kill_of_writes_spares_model_calls_but_not_remote_tools(dial, admin, origin):
    with dial() as before:
        admin.kill(reason="Stop.").raise_for_status()
        assert_passes(before, call())
    with dial() as after:
        assert_passes(after, call())
        after.send(call(tools=REMOTE_TOOLS))
        assert "killed" in why_it_closes(after)
    assert [origin.next_socket().until_closed() for _ in range(2)] == [[call()], [call()]]


def test_a_kill_of_everything_cuts_the_socket(dial, admin):
    with dial() as socket:
        assert_passes(socket, call())
        admin.kill(reason="Stop.", level="all").raise_for_status()
        assert "killed" in why_it_closes(socket)
    with pytest.raises(InvalidStatus):
        dial()


def test_a_kill_of_the_posts_rule_stops_a_message(dial, admin, origin):
    with dial() as socket:
        admin.kill(reason="Stop.", level="all", rule="openai.response").raise_for_status()
        socket.send(call())
        assert "killed" in why_it_closes(socket)
    assert origin.next_socket().until_closed() == []


def test_a_long_compressed_post_is_read_and_sent_as_it_came(launch):
    product = launch(wait="0s")
    url = "https://chatgpt.com/backend-api/codex/responses"
    plain = json.dumps({"input": long_conversation()}).encode()
    remote = json.dumps({"tools": REMOTE_TOOLS}).encode()
    sent = []
    with product.client() as agent:
        for coding, compress in (("zstd", zstd.compress), ("gzip", gzip.compress)):
            headers = {"content-type": "application/json", "content-encoding": coding}
            sent.append(compress(plain))
            assert agent.post(url, content=sent[-1], headers=headers).status_code == 200
            assert agent.post(url, content=compress(remote), headers=headers).status_code == 403

    assert [request.body for request in product.origin.requests] == sent
    assert {hold["rule"] for hold in product.admin.holds()} == {"openai.remote-tools"}
