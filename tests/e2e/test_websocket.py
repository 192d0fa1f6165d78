"""Real WebSocket clients, through the proxy, to a real WebSocket server."""

import asyncio
import json

import aiohttp
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support import wire
from tests.support.product import Product
from tests.support.sockets import SocketOrigin, threaded_trust
from tests.support.waiting import PATIENCE

HOST = "chat.example.com"
SECRET = "real-secret-0123456789"
POLICY = f"""
credentials:
  - {{name: chat, placeholder: chat-placeholder, file: secret, hosts: [{HOST}]}}
rules:
  - name: feed
    match: {{host: {HOST}, path: /open/**, operation: websocket}}
    tier: 0
  - name: desk
    match: {{host: {HOST}, path: /gated/**, operation: websocket}}
    tier: 0
    messages: gate
  - name: held-desk
    match: {{host: {HOST}, path: /both/**, operation: websocket}}
    messages: gate
  - name: looking
    match: {{host: {HOST}, operation: websocket.message}}
    when: body_size > 8 && has(body.type) && body.type == "look"
    tier: 0
  - name: wiping
    match: {{host: {HOST}, path: /gated/strict, operation: websocket.message}}
    deny: Nothing else is said here.
"""
LOOK = json.dumps({"type": "look"})


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sockets")
    (folder / "secret").write_text(SECRET)
    with (
        SocketOrigin(HOST) as origin,
        Product(folder, origin, "--max-body", "64KiB", policy=POLICY) as product,
    ):
        yield product
        assert [line for line in product.log() if line["event"].endswith("fault")] == []


@pytest.fixture
def dial(product):
    tls = threaded_trust(product)

    def dial(path, **headers):
        return connect(
            f"wss://{HOST}{path}",
            proxy=product.proxy_url,
            ssl=tls,
            additional_headers={name.replace("_", "-"): text for name, text in headers.items()},
            open_timeout=PATIENCE,
            close_timeout=PATIENCE,
            max_size=None,
        )

    return dial


def closing(socket):
    """The close frame that is the next thing to arrive."""
    with pytest.raises(ConnectionClosed) as closed:
        socket.recv(PATIENCE)
    return closed.value.rcvd


def refusal(attempt):
    with pytest.raises(InvalidStatus) as refused:
        attempt()
    return refused.value.response


def test_an_upgrade_is_held_and_opens_once_approved(dial, admin, origin, background, unique):
    opening = background(dial, f"/{unique}")
    hold = admin.wait_for_hold(unique)
    assert (hold["tier"], hold["summary"]) == (1, f"Open a WebSocket to {HOST}/{unique}")
    assert origin.upgrades == []

    admin.approve(hold).raise_for_status()

    with opening.result() as socket:
        socket.send("hello")
        assert socket.recv(PATIENCE) == "hello"
    assert origin.next_socket().until_closed() == ["hello"]
    assert admin.hold(hold)["state"] == "sent"


def test_a_rejected_upgrade_never_reaches_the_origin(dial, admin, origin, background, unique):
    opening = background(dial, f"/{unique}")

    admin.reject(admin.wait_for_hold(unique), "Not this room.").raise_for_status()

    reply = refusal(opening.result)
    assert (reply.status_code, reply.headers["holdshort-status"]) == (403, "rejected")
    assert b"Not this room." in reply.body
    assert origin.upgrades == []


def test_one_approval_opens_one_socket_for_a_client_that_comes_back(dial, admin, origin, unique):
    def attempt():
        return dial(f"/{unique}", holdshort_wait="0", idempotency_key=unique)

    assert refusal(attempt).headers["holdshort-status"] == "pending"
    admin.approve(admin.wait_for_hold(unique)).raise_for_status()

    with attempt():
        again = refusal(attempt)

    assert (again.status_code, again.headers["holdshort-status"]) == (403, "sent")
    assert len(origin.upgrades) == 1


def test_an_upgrade_cannot_be_delivered_later(dial, admin, unique):
    assert refusal(lambda: dial(f"/{unique}", holdshort_deliver="later")).status_code == 400
    assert admin.holds(state="pending") == []


def test_a_passed_socket_carries_every_kind_of_frame_both_ways(dial, origin):
    large = bytes(range(256)) * 12_000
    with dial("/open/feed") as socket:
        for message in ("naïve", b"\0\xff", "", large):
            socket.send(message)
            assert socket.recv(PATIENCE) == message
        socket.send(["in ", "pieces"])
        assert socket.recv(PATIENCE) == "in pieces"
        assert socket.ping(b"there?").wait(PATIENCE)
        socket.close(4001, "Done.")

    far = origin.next_socket()
    assert far.until_closed() == ["naïve", b"\0\xff", "", large, "in pieces"]
    assert far.connection.control_frames == [("PING", b"there?"), ("CLOSE", b"\x0f\xa1Done.")]
    assert socket.close_code == 4001


@pytest.mark.parametrize("path", ["/open/feed", "/gated/desk"])
def test_the_origins_last_words_and_close_reach_the_client(dial, origin, path):
    with dial(path) as socket:
        far = origin.next_socket().connection
        assert far.ping().wait(PATIENCE)
        far.send("bye")
        far.close(4002, "Closing time.")

        assert socket.recv(PATIENCE) == "bye"
        assert str(closing(socket)) == "4002 (private use) Closing time."


def test_an_origin_that_declines_the_upgrade_is_heard(dial):
    reply = refusal(lambda: dial("/open/private"))
    assert (reply.status_code, reply.body) == (401, b"Sign in.")


def test_an_injected_secret_opens_the_socket_and_is_not_echoed(dial, origin):
    with dial("/open/feed", authorization="Bearer chat-placeholder") as socket:
        origin.next_socket().connection.send(["You are real-sec", "ret-0123456789."])
        assert socket.recv(PATIENCE) == f"You are {'*' * len(SECRET)}."
    assert origin.upgrades[0].headers["authorization"] == f"Bearer {SECRET}"


@pytest.mark.parametrize("level", ["writes", "all"])
def test_a_kill_cuts_an_open_socket_and_reports_it(dial, admin, origin, level):
    with dial("/open/feed") as socket:
        socket.send("before")
        socket.recv(PATIENCE)

        kill = admin.kill(level=level, reason="Runaway.").raise_for_status().json()

        close = closing(socket)
    assert (close.code, close.reason[:17]) == (1008, "Holdshort: killed")
    assert "Runaway." in close.reason
    assert origin.next_socket().until_closed() == ["before"]
    assert [each["rule"] for each in kill["cut"]["items"]] == ["feed"]
    assert refusal(lambda: dial("/open/feed")).headers["holdshort-status"] == "killed"


def test_a_kill_of_another_host_leaves_a_socket_open(dial, admin):
    with dial("/open/feed") as socket:
        admin.kill(host="other.example.com").raise_for_status()
        socket.send("still here")
        assert socket.recv(PATIENCE) == "still here"


def test_gated_messages_leave_in_order_each_on_its_own_approval(dial, admin, origin, unique):
    with dial(f"/gated/{unique}") as socket:
        far = origin.next_socket()
        for message in (LOOK, ['{"type": ', '"buy"}'], LOOK, b"\1\2"):
            socket.send(message)
        assert socket.recv(PATIENCE) == LOOK
        first = admin.wait_for_hold(unique)
        assert (first["method"], first["request"]["body"]) == ("MESSAGE", '{"type": "buy"}')
        far.connection.send("news")
        assert socket.recv(PATIENCE) == "news"
        assert far.messages == [LOOK]

        admin.approve(first).raise_for_status()
        assert [socket.recv(PATIENCE) for _ in range(2)] == ['{"type": "buy"}', LOOK]
        admin.approve(admin.wait_for_hold(unique)).raise_for_status()
        assert socket.recv(PATIENCE) == b"\1\2"

    assert far.until_closed() == [LOOK, '{"type": "buy"}', LOOK, b"\1\2"]
    assert socket.close_code == 1000


def test_an_approved_upgrade_can_still_have_its_messages_gated(
    dial, admin, origin, background, unique
):
    opening = background(dial, f"/both/{unique}")
    admin.approve(admin.wait_for_hold(unique)).raise_for_status()
    with opening.result() as socket:
        socket.send("buy")
        assert admin.wait_for_hold(unique)["method"] == "MESSAGE"
        assert origin.next_socket().messages == []
        admin.reject(admin.wait_for_hold(unique))


def test_a_rejected_message_closes_the_socket_and_drops_those_behind_it(
    dial, admin, origin, unique
):
    with dial(f"/gated/{unique}") as socket:
        socket.send("buy")
        socket.send(LOOK)
        hold = admin.wait_for_hold(unique)

        admin.reject(hold, "Too dear. " + "é" * 200).raise_for_status()

        close = closing(socket)
    assert close.code == 1008
    assert close.reason.startswith(f"Holdshort: rejected, not sent ({hold['id']}). Reason: Too d")
    assert origin.next_socket().until_closed() == []


def test_a_denied_message_closes_the_socket_with_the_rules_words(dial, origin):
    with dial("/gated/strict") as socket:
        socket.send("wipe")
        assert closing(socket).reason == "Holdshort: denied, not sent. Nothing else is said here."
    assert origin.next_socket().until_closed() == []


def test_the_detectors_search_a_message_that_a_rule_passes(dial, admin, origin, unique):
    with dial(f"/gated/{unique}") as socket:
        socket.send(json.dumps({"type": "look", "key": "ghp_" + "aB3x9Qk7Lm2Z" * 3}))
        hold = admin.wait_for_hold(unique)
        admin.reject(hold)
    assert (hold["rule"], origin.next_socket().until_closed()) == ("detector.secret", [])


def test_a_message_that_outwaits_its_socket_is_sent_once_on_the_next(dial, admin, origin, unique):
    with dial(f"/gated/{unique}", holdshort_wait="0") as socket:
        socket.send("buy")
        assert closing(socket).reason.startswith("Holdshort: pending, not sent")
    admin.approve(admin.wait_for_hold(unique)).raise_for_status()
    assert origin.next_socket().until_closed() == []

    with dial(f"/gated/{unique}", holdshort_wait="0") as socket:
        socket.send("buy")
        assert socket.recv(PATIENCE) == "buy"
        socket.send("buy")
        assert closing(socket).reason.startswith("Holdshort: pending, not sent")
    assert origin.next_socket().until_closed() == ["buy"]


@pytest.mark.parametrize(
    ("decision", "code", "sent"), [("approve", 1000, ["buy"]), ("reject", 1008, [])]
)
def test_a_close_waits_behind_a_held_message(
    dial, admin, origin, background, unique, decision, code, sent
):
    with dial(f"/gated/{unique}") as socket:
        socket.send("buy")
        closed = background(socket.close)

        getattr(admin, decision)(admin.wait_for_hold(unique)).raise_for_status()

        closed.result()
    assert (socket.close_code, origin.next_socket().until_closed()) == (code, sent)


def test_an_origin_that_closes_on_a_held_message_does_not_look_like_success(
    dial, admin, origin, unique
):
    with dial(f"/gated/{unique}") as socket:
        socket.send("buy")
        hold = admin.wait_for_hold(unique)

        origin.next_socket().connection.close()

        close = closing(socket)
    assert (close.code, close.reason[:26]) == (1008, "Holdshort: error, not sent")
    admin.wait_for(hold, state="pending", waiting=False)


def test_a_client_that_vanishes_leaves_its_hold_and_no_socket(dial, admin, origin, unique):
    with dial(f"/gated/{unique}") as socket:
        socket.send("buy")
        hold = admin.wait_for_hold(unique)

        socket.close_socket()

    assert origin.next_socket().until_closed() == []
    admin.wait_for(hold, state="pending", waiting=False)


def test_control_frames_carry_nothing_round_the_gate(dial, origin):
    with dial("/gated/desk") as socket:
        assert socket.ping(b"smuggled").wait(PATIENCE)
        socket.pong(b"smuggled")
        socket.close(4242, "smuggled")

    far = origin.next_socket()
    assert far.until_closed() == []
    assert far.connection.control_frames == [("CLOSE", (1000).to_bytes(2))]


def test_a_gated_message_past_the_limit_is_refused_before_it_ends(dial, admin, origin):
    with dial("/gated/desk") as socket:
        with socket.send_context():
            socket.protocol.send_binary(bytes(65 << 10), fin=False)
        close = closing(socket)
    assert (close.code, close.reason) == (1009, "Holdshort: A gated message may be at most 64 KiB.")
    assert (origin.next_socket().until_closed(), admin.holds(state="pending")) == ([], [])


def test_a_full_queue_slows_the_client_and_loses_nothing(dial, admin, origin, background, unique):
    looks = [json.dumps({"type": "look", "at": at, "pad": " " * 30_000}) for at in range(60)]
    with dial(f"/gated/{unique}") as socket:
        sending = background(lambda: [socket.send(each) for each in ("buy", *looks)])

        admin.approve(admin.wait_for_hold(unique)).raise_for_status()

        assert [socket.recv(PATIENCE) for _ in range(61)] == ["buy", *looks]
        sending.result()


def test_a_kill_stops_a_held_message(dial, admin, origin, unique):
    with dial(f"/gated/{unique}") as socket:
        socket.send("buy")
        hold = admin.wait_for_hold(unique)

        admin.kill().raise_for_status()

        close = closing(socket)
    assert (close.code, close.reason[:17]) == (1008, "Holdshort: killed")
    assert admin.approve(hold).status_code == 409
    assert origin.next_socket().until_closed() == []


def test_a_malformed_frame_ends_the_socket(dial, origin):
    with dial("/open/feed") as socket:
        with socket.send_context():  # keeps the client's reading thread off the TLS session
            socket.socket.sendall(b"FLUSHALL\r\n")
        assert closing(socket).code == 1002
    assert origin.next_socket().until_closed() == []


@pytest.mark.parametrize("method", ["POST", "MESSAGE"])
def test_only_a_get_can_ask_for_a_socket(product, origin, method):
    head = f"{method} /open/feed HTTP/1.1\r\nHost: {HOST}\r\nUpgrade: websocket\r\n"
    with wire.tls_tunnel(product, HOST) as sock:
        sock.sendall(f"{head}Sec-WebSocket-Key: aG9sZHNob3J0LXRlc3RzIQ==\r\n\r\n".encode())
        assert wire.read_reply(sock).status == 400
    assert origin.upgrades == []


async def test_aiohttp_meets_rejection_approval_and_a_kill(product, admin, origin, unique):
    async def decide(decision):
        hold = await asyncio.to_thread(admin.wait_for_hold, unique)
        decision(hold).raise_for_status()

    async def dial(path):
        options = {"proxy": product.proxy_url, "ssl": product.trust(), "compress": 15}
        return await session.ws_connect(f"wss://{HOST}/both/{unique}/{path}", **options)

    async with aiohttp.ClientSession() as session:
        with pytest.raises(aiohttp.WSServerHandshakeError) as refused:
            await asyncio.gather(dial("first"), decide(admin.reject))
        assert (refused.value.headers["holdshort-status"], origin.upgrades) == ("rejected", [])

        socket, _ = await asyncio.gather(dial("second"), decide(admin.approve))
        await socket.send_str("buy")
        await decide(admin.approve)
        assert await socket.receive_str(timeout=PATIENCE) == "buy"

        admin.kill().raise_for_status()
        close = await socket.receive(PATIENCE)

    assert (close.type, close.data) == (aiohttp.WSMsgType.CLOSE, 1008)
    assert origin.next_socket().until_closed() == ["buy"]


def test_a_sockets_life_is_in_the_audit_log(product, dial, admin, unique):
    with dial(f"/gated/{unique}") as socket:
        socket.send(LOOK)
        socket.recv(PATIENCE)
        kill = admin.kill().json()
        closing(socket)
    admin.resume().raise_for_status()

    events = [each for each in product.audit() if unique in str(each.get("details"))]
    assert [(each["type"], each["method"], each.get("reason")) for each in events] == [
        ("request.passed", "GET", None),
        ("websocket.opened", "GET", None),
        ("request.passed", "MESSAGE", None),
        ("websocket.closed", "GET", f"Kill {kill['id']} cut it off."),
    ]
