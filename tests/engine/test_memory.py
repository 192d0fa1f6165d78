"""A body's memory is given back when its request ends, with no full garbage collection."""

import gc
import tracemalloc
from contextlib import ExitStack

import pytest

from holdshort.net import descriptors
from tests.engine.test_relay import HOST, RAW, head, read_head
from tests.support import wire
from tests.support.origin import Answer
from tests.support.waiting import eventually

PIECE = b"x" * (8 << 20)


@pytest.fixture
def in_use():
    def measure():
        gc.collect(0)  # mitmproxy leaves a young cycle behind each head, which never lasts
        return tracemalloc.get_traced_memory()[0]

    gc.disable()
    tracemalloc.start()
    yield measure
    tracemalloc.stop()
    gc.enable()


def test_a_body_whose_client_leaves_is_freed(rig, in_use):
    with wire.dial(rig) as sock:
        sock.sendall(head(f"POST http://{HOST}/", f"Content-Length: {2 * len(PIECE)}"))
        sock.sendall(PIECE)
        eventually(lambda: in_use() > len(PIECE), "the body to be read")

    eventually(lambda: in_use() < len(PIECE), "the body to be freed")


def test_a_body_that_proves_too_large_is_freed(rig, in_use):
    with wire.dial(rig) as sock:
        sock.sendall(head(f"POST http://{HOST}/", "Transfer-Encoding: chunked"))
        for part in (b"%x\r\n" % len(PIECE), PIECE, b"\r\n") * 5:
            sock.sendall(part)
            in_use()  # ages what is there

        assert wire.read_reply(sock).status == 413

    eventually(lambda: in_use() < len(PIECE), "the body to be freed")


def test_a_body_whose_origin_hangs_up_is_freed(rig, in_use):
    with wire.dial(rig) as sock:
        sock.sendall(head(f"POST {RAW}/", f"Content-Length: {len(PIECE)}"))
        sock.sendall(PIECE)
        with rig.accept() as origin:
            read_head(origin)
            gc.collect()  # the request is now old, as after any long wait

        assert wire.read_reply(sock).headers["holdshort-status"] == "unknown"
    assert rig.gate.permits.pop().endings

    eventually(lambda: in_use() < len(PIECE), "the body to be freed")


def test_an_agent_that_leaves_its_answers_unread_fills_only_its_share(rig, monkeypatch):
    monkeypatch.setattr(descriptors, "_BUFFERS", 2 << 20)
    rig.origin.answer("/large", Answer(PIECE * 2))
    with ExitStack() as stack:
        for _ in range(10):
            stack.enter_context(wire.dial(rig)).sendall(head(f"GET http://{HOST}/large"))

        eventually(lambda: any(each.endings for each in rig.gate.permits), "one to be cut")
        rig.gate.permit(9)
    assert "finished" not in [each.ending() for each in rig.gate.permits]

    with rig.client() as agent:
        assert len(agent.get(f"http://{HOST}/large").content) == 2 * len(PIECE)
