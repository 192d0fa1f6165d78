import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holdshort.agent.mcp.elicitation import form_in
from holdshort.agent.mcp.events import ServerSentEvent, Splitter
from holdshort.agent.mcp.messages import with_member


@settings(max_examples=50)
@given(st.sampled_from([b"\n", b"\r\n", b"\r"]), st.lists(st.integers(0, 60)))
def test_events_are_found_wherever_the_stream_is_cut(ending, cuts):
    stream = b": hello\n\nid: 7\ndata: {\ndata:1}\n\ndata: two\n\ndata: unfin".replace(
        b"\n", ending
    )
    splitter, at = Splitter(), sorted(cuts)
    pieces = [stream[a:b] for a, b in zip([0, *at], [*at, None], strict=True)]
    events = [event for piece in pieces for event in splitter.feed(piece)]
    assert [event.data for event in events] == [b"", b"{\n1}", b"two"]
    assert b"".join(event.raw for event in events) + splitter.pending == stream


def test_an_edited_event_keeps_its_id():
    assert (
        ServerSentEvent(b"id: 7\r\ndata: a\r\n\r\n").with_data(b"b\nc").raw
        == b"id: 7\ndata: b\ndata: c\n\n"
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"n": 1.10, "p": {"x": 1, "é": 1e400}}', '{"n": 1.10, "p": {"x": 2, "é": 1e400}}'),
        ('{"p": {"y": 1}}', '{"p": {"x":2,"y": 1}}'),
        ('{"p": { }}', '{"p": {"x":2 }}'),
        ('{"p": [{}]}', '{"p": [{}]}'),
        ('{"p": {"x": 0, "x": 1}}', '{"p": {"x": 0, "x": 1}}'),
        ('{"q": {}}', '{"q": {}}'),
    ],
)
def test_setting_a_member_changes_no_other_byte(before, after):
    assert with_member(before.encode(), ["p", "x"], 2) == after.encode()


@pytest.mark.parametrize(
    "change",
    [
        {"mode": "url"},
        {"message": "Why? " * 1000},
        {"message": None},
        {"requestedSchema": {"properties": {"address": {"type": "object"}}}},
    ],
    ids=lambda change: orjson.dumps(change).decode()[:30],
)
def test_what_the_inbox_cannot_show_is_left_for_the_client(change):
    params = {"message": "Who?", "requestedSchema": {"properties": {"name": {"type": "string"}}}}
    assert form_in({"method": "elicitation/create", "params": params}).text == "Who?"
    assert form_in({"method": "elicitation/create", "params": params | change}) is None
