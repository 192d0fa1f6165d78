import pytest

from holdshort.request.effect import Effect
from holdshort.request.lenses import mcp
from tests.support.parsing import in_doubt, parsed


def message(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def read(body=b"", method="POST", **kwargs):
    return mcp.read(parsed(body, **kwargs), method, [])


def effects(actions):
    return [action.effect for action in actions]


@pytest.mark.parametrize(
    "body",
    [
        message("initialize"),
        message("server/discover"),
        message("subscriptions/listen"),
        message("resources/read", uri="file:///a"),
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        {"jsonrpc": "2.0", "id": 1, "result": {}},
    ],
)
def test_the_protocols_own_traffic_is_a_read(body):
    assert mcp.recognises(parsed(body), [])
    assert effects(read(body)) == [Effect.READ]


@pytest.mark.parametrize("method", ["Tools/List", "notifications/pay", "tasks/update", "eth_call"])
def test_any_other_method_is_a_write(method):
    assert effects(read(message(method))) == [Effect.WRITE]


def test_a_call_in_a_batch_has_its_tool_and_arguments():
    _, call = read([message("ping"), message("tools/call", name="se\nnd", arguments={"to": "b"})])
    assert (call.operation, call.tool, call.args.value) == ("tools/call", "se\nnd", {"to": "b"})
    assert (call.effect, call.summary) == (Effect.WRITE, "Call the tool se\\nnd")


def test_listening_and_closing_a_session_are_reads():
    assert effects(read(method="GET")) == [Effect.READ]
    assert effects(read(method="DELETE", headers=[("Mcp-Session-Id", "s")])) == [Effect.READ]
    assert read(method="DELETE") == []
    assert effects(read(message("ping"), method="PUT")) == [None]


def test_headers_that_agree_add_nothing():
    headers = [("Mcp-Method", "tools/call"), ("Mcp-Name", "=?base64?w6k=?=")]
    assert [a.tool for a in read(message("tools/call", name="é"), headers=headers)] == ["é"]


@pytest.mark.parametrize(
    ("body", "headers", "tools"),
    [
        (message("ping"), [("Mcp-Method", "tools/call"), ("Mcp-Name", "pay")], {"pay"}),
        (b"", [("Mcp-Method", "tools/call"), ("Mcp-Name", "pay")], {"pay"}),
        (message("tools/call", name="get"), [("Mcp-Name", "pay")], {"get", "pay"}),
        (message("tools/call", name="get", Name="pay"), [], {"get", "pay"}),
        ('{"method": "tools/call", "method": "ping", "params": {"name": "pay"}}', [], {"pay"}),
        (message("tools/call"), [], set()),
        (message("ping") | {"amount": 9000}, [], set()),
        ({"jsonrpc": "2.0", "id": 1, "result": {}, "amount": 9000}, [], set()),
        ([], [], set()),
        ("{", [], set()),
    ],
)
def test_an_unclear_message_gives_every_reading_and_a_doubt(body, headers, tools):
    actions = read(body, headers=headers)
    assert {action.tool for action in actions} - {None} == tools
    assert in_doubt(actions)


def test_a_method_in_the_url_is_no_stream():
    assert in_doubt(read(method="GET", target="/?method=tools/call"))


def test_other_and_unread_bodies_are_not_recognised():
    assert not mcp.recognises(parsed({"method": "card"}), [])
    assert not mcp.recognises(parsed(None), [])
