import pytest

from holdshort.agent import attachments
from holdshort.agent.call import AgentProblem
from holdshort.agent.inputs import ApprovalRequest, validated

WISH = {"action": "Drop the table", "risk": "It is gone for good."}
CALL = '{"name": "delete_file", "arguments": {"path": "/tmp/x"}}'


def request(**fields):
    return {"request": {"method": "POST", "url": "https://shop.example.com/orders", **fields}}


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"action": " \n"}, '"action": must not be empty'),
        ({"action": "x" * 501}, "at most 500 characters"),
        ({"action": {"tool": "rm"}}, '"action": input should be a valid string'),
        ({"action": CALL}, "tool call"),
        ({"action": f"Please approve {CALL} now"}, "tool call"),
        ({"action": 'delete_file(path="/tmp/x")'}, "tool call"),
        ({"risk": '```json\n{"level": "high"}\n```'}, "raw data"),
        ({"risk": "<tool_call>rm</tool_call>"}, "tool call"),
        ({"risk": "a\0b"}, "NUL"),
        ({"risk": "\ud800"}, "not Unicode"),
        ({"context": {"tool": "rm", "args": "-rf"}}, "tool call"),
        ({"context": {"call": CALL}}, "tool call"),
        ({"context": {"rows": [1, 2]}}, "must be flat"),
        ({"context": "x" * 4001}, "at most 4,000 characters"),
        ({"scope": "run-1"}, '"scope" must be an object'),
        ({"request": {"method": "POST"}}, '"request.url" is required'),
        (request(header={}), 'did you mean "headers"?'),
        (request(method="GET /x"), "must be an HTTP method"),
        (request(url="/orders"), "whole URL"),
        (request(url="file:///orders"), "whole URL"),
        (request(url="https://a:b@shop.example.com/"), "user name or a password"),
        (request(url="https://shop.example.com/a\r\nb"), "printable"),
        (request(url="http://holdshort.internal/v1/gates"), "Holdshort's own"),
        (request(headers={"X-A": "1\r\nX-B: 2"}), "control character"),
        (request(headers={"X-A": "1", "x-a": "2"}), "twice"),
        (request(headers={"Host": "other.example.com"}), "must be that of the URL"),
        (request(body="x" * (129 << 10)), "larger than 128"),
        (request(body=nested(40)), "nested more than 32 deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named(change, says):
    with pytest.raises(AgentProblem) as raised:
        validated(ApprovalRequest, WISH | change)
    assert says in str(raised.value)


@pytest.mark.parametrize(
    "text",
    [
        "Run rm -rf build/ (about 2 GB)",
        'Set {"debug": false} in config.json',
        "Rename the tool's arguments",
        "[urgent] Restart the {staging} cluster",
    ],
)
def test_words_that_only_look_technical_are_taken(text):
    assert validated(ApprovalRequest, WISH | {"action": text}).action == text


def as_form(body):
    stated = {"Content-Type": "application/x-www-form-urlencoded"}
    return attachments.build("POST", "https://shop.example.com/", stated, body, policy=None).body


def test_an_object_becomes_a_form_as_sdks_write_one():
    body = {"items": [{"price": "p 1"}], "confirm": True, "note": None}
    assert as_form(body) == b"items[0][price]=p+1&confirm=true"


@pytest.mark.parametrize("name", ["n" * 400, "n" * 50_000], ids=["long", "huge"])
def test_an_object_that_would_swell_as_a_form_is_refused(name):
    with pytest.raises(AgentProblem, match="The body"):
        as_form({name: [1] * 10_000})
