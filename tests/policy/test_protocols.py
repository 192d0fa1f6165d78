"""Which rules have a say over WebSockets and gRPC calls."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holdshort.policy.schema.document import PolicyError
from holdshort.request import grpc, websocket
from holdshort.request.http import BodyUnread, Request
from holdshort.request.redaction.redact import show

HOST = "shop.example.com"


def upgrade(target="/socket", host=HOST):
    return Request("GET", "https", host, 443, target, (("Upgrade", "websocket"),))


def call(target, body=b"", media_type="application/grpc", method="POST"):
    return Request(method, "https", HOST, 443, target, (("content-type", media_type),), body)


def rules(*written):
    return f"rules: [{', '.join(f'{{{each}}}' for each in written)}]"


@pytest.mark.parametrize(
    "place", [("/v1/realtime", "api.openai.com"), ("/user", "api.github.com"), ("/", HOST)]
)
def test_an_upgrade_is_held_where_a_get_is_a_read(load, place):
    policy = load("version: 1")
    assert policy.judge(replace(upgrade(*place), headers=()), "a").is_read
    verdict = policy.judge(upgrade(*place), "a")
    assert (verdict.tier, verdict.effect, verdict.operations) == (1, "write", {"websocket"})


@pytest.mark.parametrize(
    ("rule", "opening", "message"),
    [
        ("match: {operation: websocket}, tier: 0", 0, 1),
        ("match: {operation: websocket*}, tier: 0", 0, 0),
        ("match: {operation: websocket.message}, tier: 0", 1, 0),
        ("match: {method: GET}, tier: 0, messages: gate", 0, 1),
        (f"match: {{host: {HOST}}}, tier: 0", 0, 1),
        ("match: {method: GET}, tier: 0", 1, 1),
        ("tier: 0, effect: read", 1, 1),
        ("when: method != 'POST', tier: 0", 1, 1),
        ("match: {operation: '*'}, tier: 0", 1, 1),
        ("match: {path: /socket}, tier: 2", 2, 2),
        ("match: {path: /socket}, deny: Never.", "deny", "deny"),
    ],
)
def test_a_rule_passes_only_what_it_was_written_for(load, rule, opening, message):
    policy = load(rules(rule))
    assert policy.judge(upgrade(), "a").outcome == opening
    assert policy.judge(websocket.message(upgrade(), "hi"), "a").outcome == message


def test_a_gated_socket_may_be_a_read(load):
    policy = load(rules("match: {operation: websocket}, tier: 0, effect: read, messages: gate"))
    assert policy.judge(upgrade(), "a").is_read


def test_a_rule_that_judges_messages_as_posts_cannot_name_a_method(load):
    with pytest.raises(PolicyError, match='leave out "method"'):
        load(rules("match: {method: GET, operation: websocket}, messages: post"))


def test_an_ungated_socket_is_never_a_read(load):
    policy = load(rules("match: {operation: websocket}, tier: 0, effect: read"))
    verdict = policy.judge(upgrade(), "a")
    assert (verdict.passes, verdict.is_read) == (True, False)


def test_messages_are_gated_if_any_reading_or_unsure_rule_says_so(load):
    gating = "tier: 0, messages: gate"
    by_path, by_query = f"match: {{path: /desk}}, {gating}", f"when: query.room == 'x', {gating}"
    policy = load(rules(by_path, by_query, "match: {operation: websocket}, tier: 0"))
    targets = ("/feed?room=y", "/feed/../desk?room=y", "/DESK?room=y", "/feed?room=y&room=x")
    gated = [policy.judge(upgrade(each), "a").gates_messages for each in targets]
    assert gated == [False, True, True, True]


def test_an_upgrade_header_hides_nothing_from_a_lens(load):
    bound = f"packs: {{graphql: {{at: [{HOST}/graphql]}}}}\n"
    policy = load(bound + rules("match: {operation: websocket}, tier: 0"))
    assert policy.judge(upgrade("/graphql"), "a").passes
    assert not policy.judge(upgrade("/graphql?query=mutation{wipe}"), "a").passes


def test_a_socket_rule_says_nothing_of_other_protocols(load):
    bound = f"packs: {{mcp: {{at: [{HOST}/mcp]}}}}\n"
    policy = load(bound + rules("match: {operation: websocket}, tier: 0"))
    posing = call("/mcp", b'{"jsonrpc":"2.0","id":1,"method":"websocket"}', "application/json")
    assert not policy.judge(posing, "a").passes


@pytest.mark.parametrize("rest", ["deny: Never.", "match: {operation: websocket.message}"])
def test_messages_on_a_rule_that_opens_no_socket_is_a_mistake(load, rest):
    with pytest.raises(PolicyError, match='"messages" is for a rule that opens a WebSocket'):
        load(rules(f"messages: gate, {rest}"))


def test_a_call_passes_by_name_with_its_body_unread(load):
    policy = load(
        rules("match: {operation: shop.Orders/Get*}, tier: 0", "match: {tool: x}, tier: 2")
    )
    assert policy.judge(call("/shop.Orders/GetOne", None), "a").passes
    assert policy.judge(call("/shop.Orders/Place"), "a").tier == 1


def test_a_passed_host_streams_all_but_its_denied_method(load):
    policy = load(rules("match: {operation: shop.Orders/Wipe}, deny: Never.", "tier: 0"))
    assert policy.judge(call("/shop.Orders/Chat", None), "a").passes
    for target in ("/shop.Orders/Wipe", "/shop.Orders/%57ipe", "//shop.orders/wipe"):
        for media_type in ("application/grpc", "application/grpc-web+proto", "application/json"):
            assert policy.judge(call(target, b"{}", media_type), "a").outcome == "deny"


def test_a_call_made_with_get_is_no_read(load):
    assert load("version: 1").judge(call("/shop.Orders/Place", method="GET"), "a").tier == 1


@pytest.mark.parametrize("operation", ["'*'", "tools/*"])
def test_posing_as_grpc_lowers_no_tier(load, operation):
    policy = load(rules(f"match: {{operation: {operation}}}, tier: 0"))
    assert policy.judge(call("/tools/wipe"), "a").tier == 1


def test_posing_as_grpc_hides_nothing_from_a_lens(load):
    policy = load(rules("match: {tool: wipe}, deny: Never.", "tier: 0"))
    with pytest.raises(BodyUnread):
        policy.judge(call("/api/mcp", None), "a")
    body = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"wipe"}}'
    assert policy.judge(call("/api/mcp", body), "a").outcome == "deny"


@pytest.mark.parametrize(
    "offer", ["access_token, {}", "base64url.bearer.authorization.k8s.io.{}, v4.channel.k8s.io"]
)
def test_a_token_among_the_subprotocols_is_redacted(offer):
    headers = (("Sec-WebSocket-Protocol", offer.format("8f7d6s5a4f3d2s1a")),)
    shown = show(replace(upgrade(), headers=headers))
    assert shown.headers[0][1] == offer.format("[redacted]")


@given(st.lists(st.binary(max_size=9)), st.integers(1, 12))
def test_message_ends_are_found_however_a_stream_is_split(messages, step):
    stream, ends = b"", set()
    for message in messages:
        stream += b"\0" + len(message).to_bytes(4) + message
        ends.add(len(stream))
    framing = grpc.Framing()
    for at in range(0, len(stream), step):
        piece = stream[at : at + step]
        assert framing.ends_a_message(piece) == (at + len(piece) in ends)


def test_a_message_that_is_judged_as_a_post_has_the_type_of_one(load):
    when = "headers['content-type'] == 'application/json' && body.model == 'big'"
    policy = load(rules(f'match: {{method: POST}}, when: "{when}", deny: Too dear.'))
    socket = upgrade("/v1/responses", "api.openai.com")

    def outcome(model):
        text = json.dumps({"type": "response.create", "model": model})
        return policy.judge(websocket.message(socket, text), "a").outcome

    assert (outcome("small"), outcome("big")) == (0, "deny")
