"""What an upload needs of the listener."""

import http.client
import ssl

from tests.support import wire
from tests.support.origin import Answer, Pause
from tests.support.waiting import PATIENCE, eventually

START = "/upload/drive/v3/files?uploadType=resumable"


def test_a_large_chunk_can_follow_its_start_at_once_on_one_connection(
    product, admin, origin, background, unique
):
    start, chunk = f"{START}&name={unique}", bytes(1 << 20)
    session = f"{start}&upload_id=u1"
    origin.answer(None, Answer(b"", headers={"location": session}))
    trust = ssl.create_default_context(cafile=product.ca_file)
    client = http.client.HTTPSConnection(product.proxy_address, context=trust, timeout=PATIENCE)
    client.set_tunnel("www.googleapis.com")

    def upload():
        for method, target, body in [("POST", start, b""), *[("PUT", session, chunk)] * 5]:
            client.request(method, target, body, {"Content-Range": "bytes 0-1048575/*"})
            client.getresponse().read()
        client.close()

    uploading = background(upload)
    admin.approve(admin.wait_for_hold(unique))
    uploading.result(PATIENCE)

    assert [each.body for each in origin.requests] == [b"", *[chunk] * 5]


NOW = {"Holdshort-Wait": "0"}


def test_a_mail_approved_in_one_upload_session_is_not_sent_in_another(agent, admin, origin, unique):
    url = "https://gmail.googleapis.com/upload/gmail/v1/users/me/messages/send?uploadType=resumable"
    mail = f"To: buyer@example.com\r\nSubject: {unique}\r\n\r\nHello"
    first = agent.put(f"{url}&upload_id=of-intern", content=mail, headers=NOW)
    admin.approve({"id": first.headers["holdshort-hold"]}).raise_for_status()

    other = agent.put(f"{url}&upload_id=of-chief", content=mail, headers=NOW)

    assert other.headers["holdshort-status"] == "pending"
    origin.assert_untouched()


def test_a_manifest_past_max_body_is_held_and_its_query_is_not_quoted(launch):
    product = launch("--max-body", "64KiB", wait="0s")
    url = "https://ghcr.io/v2/acme/app/manifests"
    with product.client() as agent:
        replies = [
            agent.put(f"{url}/v1", json={"a": "x" * 100_000}),
            agent.put(f"{url}/sha256:{'a' * 64}?tag=v2&access_token=s3cr3t", json={}),
        ]

    assert [reply.headers["holdshort-status"] for reply in replies] == ["pending"] * 2
    assert product.admin.holds()[0]["summary"].endswith(" as v2")
    assert "s3cr3t" not in f"{product.admin.holds()}{product.audit()}{product.stdout()}"


def test_a_retry_of_a_first_block_that_is_on_its_way_is_not_sent_again(launch):
    product, host = launch(), "acme.blob.core.windows.net"
    product.origin.answer("/r/q3.csv", Answer(after=(pause := Pause()), status=201))
    head = f"PUT /r/q3.csv?comp=block&blockid=1 HTTP/1.1\r\nHost: {host}\r\nContent-Length: 4"

    def put():
        sock = wire.tls_tunnel(product, host)
        sock.sendall(f"{head}\r\n\r\ndata".encode())
        return sock

    def arrivals():
        return [line for line in product.log() if line.get("verdict") and line.get("hold")]

    with put():
        product.admin.approve(hold := product.admin.wait_for_hold()).raise_for_status()
        product.origin.wait_for_request("/r/q3.csv")
    with put() as retry:
        eventually(lambda: len(arrivals()) >= 2, "the retry to arrive")
        pause.release()

        assert wire.read_reply(retry).status == 201
    assert [each["id"] for each in product.admin.holds()] == [hold["id"]]
    assert len(product.origin.requests) == 1
