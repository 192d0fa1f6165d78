import pytest

from holdshort.audit.verify import BrokenChain, verify_lines


def test_an_event_nested_too_deeply_to_hash_breaks_the_chain():
    line = b'{"seq":1,"x":' + b"[" * 500 + b"]" * 500 + b"}"

    with pytest.raises(BrokenChain, match="event 1"):
        verify_lines([line])
