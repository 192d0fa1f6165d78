"""What an upload needs of the listener."""

import http.client
import ssl

from tests.support.origin import Answer
from tests.support.waiting import PATIENCE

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
