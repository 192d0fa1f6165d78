import gzip
import json
import zlib

import brotli
import pytest

from holdshort.request.lenses.mcp_answers import MAX_BYTES, ToolHint, ToolListReader

TOOLS = [
    {"name": "get", "annotations": {"readOnlyHint": True}},
    {"name": "wipe", "annotations": {"destructiveHint": True}},
    {"name": "wipe", "annotations": {"readOnlyHint": True}},
    {"name": "vague", "annotations": {"readOnlyHint": "true"}},
    {"name": "bare"},
    {"name": "add", "annotations": {"destructiveHint": False}},
    {"name": 7},
]
ANSWER = json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"tools": TOOLS}}).encode()
HINTS = [
    ToolHint("get", True, False),
    ToolHint("wipe", False, True),
    ToolHint("vague", False, True),
    ToolHint("bare", False, True),
    ToolHint("add", False, False),
]
EVENTS = (
    b": hi\r\n\r\nevent: message\r\ndata: " + ANSWER.replace(b",", b",\r\ndata:", 1) + b"\r\n\r\n"
)
CODINGS = {"": bytes, "gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress}


def reader(kind, coding=""):
    return ToolListReader((("Content-Type", kind), ("Content-Encoding", coding)))


@pytest.mark.parametrize("step", [1, 1000])
@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize(
    ("kind", "answer"), [("application/json", ANSWER), ("text/event-stream", EVENTS)], ids="js"
)
def test_hints_come_before_the_answer_ends(kind, answer, coding, step):
    tools, data = reader(kind, coding), CODINGS[coding](answer)
    assert [
        h for at in range(0, len(data), step) for h in tools.feed(data[at : at + step])
    ] == HINTS
    assert tools.close() == []


def test_a_last_event_without_its_blank_line_comes_at_the_close():
    tools = reader("text/event-stream")
    assert tools.feed(b"data: " + ANSWER) == []
    assert tools.close() == HINTS


@pytest.mark.parametrize(
    ("coding", "data"),
    [
        *((coding, ANSWER) for coding in ("gzip", "br", "zstd", "snappy")),
        ("", b"[" * 5000 + b"]" * 5000),
        ("gzip", gzip.compress(b" " * MAX_BYTES + ANSWER)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_or_huge_answer_teaches_nothing(coding, data):
    tools = reader("application/json", coding)
    assert tools.feed(data) + tools.feed(data) + tools.close() == []
