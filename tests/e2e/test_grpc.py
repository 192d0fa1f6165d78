"""grpcio's client, through the proxy, to grpcio's server."""

import json
import queue
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from cryptography.hazmat.primitives import serialization

from holdshort.net.ca import Authority
from tests.support.product import Product
from tests.support.waiting import PATIENCE, eventually

HOST = "rpc.example.com"
POLICY = f"""
rules:
  - name: no-wiping
    match: {{host: {HOST}, operation: shop.Orders/Wipe}}
    deny: Orders are 100% kept — always.
  - name: reading
    match: {{host: {HOST}, operation: [shop.Orders/Get*, shop.Orders/Watch]}}
    tier: 0
    effect: read
  - name: chatting
    match: {{host: {HOST}, operation: shop.Orders/Chat}}
    tier: 0
"""
EAGER = {
    "maxAttempts": 4,
    "initialBackoff": "0.01s",
    "maxBackoff": "0.01s",
    "backoffMultiplier": 1,
    "retryableStatusCodes": ["PERMISSION_DENIED", "UNKNOWN", "UNAVAILABLE"],
}


class Orders(grpc.GenericRpcHandler):
    """Echoes each message of any method, and records it."""

    def __init__(self):
        self.authority = Authority.generate("Test origin CA")
        self.reset()
        pem = self.authority.issue_pem(HOST)
        key = serialization.load_pem_private_key(pem, None).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        self.server = grpc.server(ThreadPoolExecutor(4), [self])
        secure = grpc.ssl_server_credentials([(key, pem)])
        self.address = f"127.0.0.1:{self.server.add_secure_port('127.0.0.1:0', secure)}"
        self.plain_address = f"127.0.0.1:{self.server.add_insecure_port('127.0.0.1:0')}"

    def reset(self):
        self.calls, self.messages, self.ended = [], [], []

    def service(self, details):
        self.calls.append(details.method)
        ended = self.ended

        def echo(messages, context):
            context.add_callback(lambda: ended.append(details.method))
            context.set_trailing_metadata([("cost", "3"), ("proof-bin", b"\0\xff")])
            for message in messages:
                if message == b"missing":
                    context.abort(grpc.StatusCode.NOT_FOUND, "No such order.")
                self.messages.append(message)
                yield message

        return grpc.stream_stream_rpc_method_handler(echo)


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    origin = Orders()
    origin.server.start()
    routes = [f"{HOST}:50051:{origin.plain_address}", f"::{origin.address}"]
    folder = tmp_path_factory.mktemp("grpc")
    with Product(folder, origin, policy=POLICY, connect_to=routes) as product:
        yield product
        assert [line for line in product.log() if line["event"].endswith("fault")] == []
    origin.server.stop(0)


@pytest.fixture
def channel(product):
    config = {"methodConfig": [{"name": [{}], "retryPolicy": EAGER}]}
    options = [("grpc.http_proxy", product.proxy_url), ("grpc.service_config", json.dumps(config))]
    trust = grpc.ssl_channel_credentials(product.ca_file.read_bytes())
    with grpc.secure_channel(f"{HOST}:443", trust, options) as channel:
        yield channel


def failure(call, *arguments, **options):
    with pytest.raises(grpc.RpcError) as failed:
        call(*arguments, **options)
    return failed.value


def converse(channel, method, **options):
    """A two-way stream, and the function that sends on it. None ends the sending."""
    outbox = queue.Queue()
    return channel.stream_stream(method)(iter(outbox.get, None), **options), outbox.put


def test_a_passed_call_keeps_its_trailers(channel):
    reply, call = channel.unary_unary("/shop.Orders/GetOne").with_call(b"\x08\x07")
    assert reply == b"\x08\x07"
    assert dict(call.trailing_metadata()) == {"cost": "3", "proof-bin": b"\0\xff"}


def test_the_origins_own_error_is_passed_on(channel):
    error = failure(channel.unary_unary("/shop.Orders/GetOne"), b"missing")
    assert (error.code(), error.details()) == (grpc.StatusCode.NOT_FOUND, "No such order.")


def test_a_call_is_held_by_name_and_sent_on_approval(channel, admin, origin, unique):
    message = b"\x0a\xff" + unique.encode()
    call = channel.unary_unary("/shop.Orders/Place").future(message)
    hold = admin.wait_for_hold("Place")
    assert (hold["tier"], hold["summary"]) == (1, f"Call shop.Orders/Place on {HOST}")
    assert origin.calls == []

    admin.approve(hold).raise_for_status()

    assert (call.result(PATIENCE), origin.messages) == (message, [message])
    assert dict(call.trailing_metadata())["cost"] == "3"


def test_a_rejection_is_a_status_with_the_reason(channel, admin, origin, unique):
    call = channel.unary_unary("/shop.Orders/Place").future(unique.encode())

    admin.reject(admin.wait_for_hold("Place"), "Too dear.").raise_for_status()

    error = failure(call.result, PATIENCE)
    assert (error.code(), origin.calls) == (grpc.StatusCode.PERMISSION_DENIED, [])
    assert "Too dear." in error.details()
    assert dict(error.trailing_metadata())["holdshort-status"] == "rejected"


def test_a_refusal_is_not_retried_even_by_a_client_told_to(product, channel, origin):
    error = failure(channel.unary_unary("/shop.Orders/Wipe"), b"")

    assert "Orders are 100% kept — always." in error.details()
    assert len([each for each in product.audit() if each.get("rule") == "no-wiping"]) == 1
    assert origin.calls == []


def test_pending_comes_before_the_deadline_and_the_same_call_then_passes(
    channel, admin, origin, unique
):
    place = channel.unary_unary("/shop.Orders/Place")
    assert "needs a person's approval" in failure(place, unique.encode(), timeout=3).details()
    admin.approve(admin.wait_for_hold("Place")).raise_for_status()

    assert place(unique.encode(), timeout=PATIENCE) == unique.encode()
    assert origin.calls == ["/shop.Orders/Place"]


def test_a_retry_of_a_sent_call_is_told_so_and_not_sent_again(channel, admin, origin, unique):
    place, key = channel.unary_unary("/shop.Orders/Place"), [("idempotency-key", unique)]
    call = place.future(unique.encode(), metadata=key)
    admin.approve(admin.wait_for_hold("Place")).raise_for_status()
    call.result(PATIENCE)

    error = failure(place, unique.encode(), metadata=key)

    assert (error.code(), len(origin.calls)) == (grpc.StatusCode.UNKNOWN, 1)
    assert "already sent this request once" in error.details()


@pytest.mark.parametrize("method", ["Chat", "Watch"])
def test_a_passed_call_streams_both_ways(channel, method):
    replies, send = converse(channel, f"/shop.Orders/{method}", timeout=PATIENCE)
    for message in (b"one", b"", bytes(1 << 20), b"last"):
        send(message)
        assert next(replies) == message
    send(None)

    assert (list(replies), replies.code()) == ([], grpc.StatusCode.OK)


def test_a_gated_stream_that_ends_is_held_whole(channel, admin, origin, unique):
    messages = [b"one", unique.encode()]
    replies = channel.stream_stream("/shop.Orders/Import")(iter(messages))

    admin.approve(admin.wait_for_hold("Import")).raise_for_status()

    assert list(replies) == origin.messages == messages


def test_a_gated_stream_that_waits_for_a_reply_is_refused(channel, admin, origin):
    replies, send = converse(channel, "/shop.Orders/Haggle", timeout=3)
    send(b"offer")

    error = failure(next, replies)
    send(None)

    assert error.code() == grpc.StatusCode.PERMISSION_DENIED
    assert "had not finished sending" in error.details()
    assert (origin.calls, admin.holds(state="pending")) == ([], [])


@pytest.mark.parametrize(("method", "level"), [("Chat", "writes"), ("Watch", "all")])
def test_a_kill_cuts_a_stream_and_says_so(channel, admin, origin, method, level):
    replies, send = converse(channel, f"/shop.Orders/{method}", timeout=PATIENCE)
    send(b"before")
    next(replies)

    kill = admin.kill(level=level).raise_for_status().json()
    send(b"after")

    assert kill["id"] in failure(next, replies).details()
    send(None)
    eventually(lambda: origin.ended, "the origin's call to end")
    assert origin.messages == [b"before"]


def test_a_cancelled_stream_ends_at_the_origin(channel, origin):
    replies, send = converse(channel, "/shop.Orders/Chat")
    send(b"one")
    next(replies)

    replies.cancel()
    send(None)

    assert eventually(lambda: origin.ended, "the origin's call to end") == ["/shop.Orders/Chat"]


def test_a_channel_without_tls_is_judged_alike(product, origin):
    with grpc.insecure_channel(f"{HOST}:50051", [("grpc.http_proxy", product.proxy_url)]) as plain:
        assert plain.unary_unary("/shop.Orders/GetOne")(b"7", timeout=PATIENCE) == b"7"
        error = failure(
            plain.unary_unary("/shop.Orders/Place"), b"", metadata=[("holdshort-wait", "0")]
        )

    assert dict(error.trailing_metadata())["holdshort-status"] == "pending"
    assert origin.calls == ["/shop.Orders/GetOne"]
