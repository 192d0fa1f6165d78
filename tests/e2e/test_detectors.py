"""The detectors, through the running product."""

import gzip
import json

import pytest

from tests.support import wire
from tests.support.origin import Origin
from tests.support.product import Product
from tests.support.specimens import CARD, GITHUB

SHOP = "https://shop.example.com"
POLICY = """\
detectors:
  card: {expected_on: vault.example.com}
rules:
  - {name: search, match: {method: POST, path: "/search/**"}, tier: 0, effect: read}
  - {name: files, match: {method: POST, path: "/files/**"}, tier: 0}
  - {name: model, match: {method: POST, path: /chat}, tier: 0, effect: read, expects: all}
"""
PADDING = b"." * (9 << 20)
# A body of no type is read whole first, since an origin may take it for a form.
BYTES = {"Content-Type": "application/octet-stream"}


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    folder = tmp_path_factory.mktemp("detectors")
    with Origin() as origin, Product(folder, origin, policy=POLICY) as product:
        yield product


def test_a_read_with_a_secret_leaves_only_once_approved(
    product, agent, admin, origin, background, unique
):
    call = background(agent.get, f"{SHOP}/{unique}?q={GITHUB}")
    hold = admin.wait_for_hold(unique)
    assert (hold["tier"], hold["effect"], hold["rule"]) == (2, "expose", "detector.secret")
    assert hold["summary"] == "Expose 1 GitHub token in the query to shop.example.com"
    origin.assert_untouched()
    admin.approve(hold)
    assert call.result().status_code == 200
    assert origin.seen() == [f"GET /{unique}?q={GITHUB}"]
    assert GITHUB not in json.dumps([hold, product.audit()]) + product.stdout()


def test_a_card_in_a_compressed_search_is_held_and_masked(agent, admin, origin, background, unique):
    body = gzip.compress(f"refund {CARD}".encode())
    background(
        agent.post, f"{SHOP}/search/{unique}", content=body, headers={"Content-Encoding": "gzip"}
    )
    hold = admin.wait_for_hold(unique)
    assert hold["rule"] == "detector.card"
    assert CARD not in json.dumps(hold)
    origin.assert_untouched()


@pytest.mark.parametrize("url", ["https://vault.example.com/search/a", f"{SHOP}/chat"])
def test_expected_data_passes(agent, origin, url):
    assert agent.post(url, content=CARD).status_code == 200
    assert [request.body for request in origin.requests] == [CARD.encode()]


def test_a_large_clean_upload_arrives_whole(agent, origin):
    assert agent.post(f"{SHOP}/files/a", content=PADDING + b"end", headers=BYTES).status_code == 200
    assert origin.wait_for_request("/files/a").body == PADDING + b"end"


@pytest.mark.parametrize(
    ("path", "status", "http2"), [("search", "denied", False), ("files", "unknown", True)]
)
def test_padding_does_not_carry_a_secret_out(product, origin, unique, path, status, http2):
    with product.client(http2=http2) as client:
        reply = client.post(
            f"{SHOP}/{path}/{unique}", content=PADDING + GITHUB.encode() + b" end", headers=BYTES
        )
    assert (reply.status_code, reply.headers["holdshort-status"]) == (403, status)
    assert "Found 1 GitHub token in the body" in reply.text
    assert "Content-Length of at most 8" in reply.text
    (request,) = origin.requests
    assert (request.complete, request.body.strip(b".")) == (False, b"")
    (event,) = (e for e in product.audit() if unique in str(e) and e["type"] == "request.denied")
    assert "detector.secret" in str(event)


def test_a_paused_stream_is_passed_on_and_still_searched(product, origin):
    with wire.dial(product) as sock:
        sock.sendall(
            b"POST http://shop.example.com/search/a HTTP/1.1\r\nHost: shop.example.com\r\n"
            b"Content-Type: text/plain\r\nTransfer-Encoding: chunked\r\n\r\n6\r\nhi ghp\r\n"
        )
        origin.wait_until(lambda: b"hi ghp" in origin.received(), "the first piece")
        sock.sendall(b"25\r\n%s\r\n0\r\n\r\n" % GITHUB[3:].encode())
        assert wire.read_reply(sock).headers["holdshort-status"] == "denied"
    assert [(request.body, request.complete) for request in origin.requests] == [(b"hi ghp", False)]


def test_a_body_past_max_body_is_searched_as_it_streams(launch):
    product = launch("--max-body", "1KiB", policy=POLICY)
    with product.client() as client:
        assert (
            client.post(f"{SHOP}/search/a", content=b"." * 2000, headers=BYTES).status_code == 200
        )
        reply = client.post(
            f"{SHOP}/search/b", content=b"." * 2000 + GITHUB.encode(), headers=BYTES
        )
    assert "Content-Length of at most 1" in reply.text
    assert b"ghp_" not in product.origin.received()
