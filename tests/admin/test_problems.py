"""Bad input gets problem details that name the cause."""

import asyncio
import gzip

import pytest

from holdshort.admin import inputs
from holdshort.admin.inputs import LONGEST_REASON, LONGEST_SUGGESTION


def assert_problem(reply, status, cause):
    assert (reply.status_code, reply.json()["status"]) == (status, status)
    assert reply.headers["content-type"] == "application/problem+json"
    assert cause in reply.json()["detail"]
    assert reply.json()["detail"].isprintable()


@pytest.mark.parametrize(
    ("target", "status", "cause"),
    [
        ("/v2", 404, "no such route"),
        ("/v1/holds/h_none", 404, 'no hold "h_none"'),
        ("/v1/holds/%00%1b%ff%ed%a0%80/body", 404, "no hold"),
        ("/v1/holds?state=open", 422, "'pending'"),
        ("/v1/holds?stat=pending", 422, 'did you mean "state"?'),
        ("/v1/holds?state=sent&state=pending", 422, "once"),
        ("/v1/holds?limit=0", 422, '"limit"'),
        ("/v1/holds?limit=501", 422, "500"),
        ("/v1/holds?tier=" + "9" * 30, 422, '"tier"'),
        ("/v1/holds?agent=%00", 422, '"agent"'),
        ("/v1/holds?%1b%ff=1", 422, "Unknown field"),
        ("/v1/holds?cursor=abc", 422, '"cursor"'),
        ("/v1/audit?cursor=-1", 422, '"cursor"'),
        ("/v1/audit?cursor=" + "9" * 30, 422, '"cursor"'),
    ],
)
async def test_a_bad_url(api, target, status, cause):
    assert_problem(await api.get(target), status, cause)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"reason=No", 400, "not JSON"),
        (b'{"reason": "\xff"}', 400, "not JSON"),
        (b'{"reason": "\\ud800"}', 400, "not JSON"),
        (b"[" * 50_000, 400, "not JSON"),
        (b'["No."]', 422, "JSON object"),
        (b'{"reason": 5}', 422, '"reason"'),
        (b'{"reason": "a\\u0000"}', 422, "NUL"),
        (b'{"reason": "%s"}' % (b"a" * (LONGEST_REASON + 1)), 422, f"at most {LONGEST_REASON}"),
        (b'{"reason": "a", "suggest": ["%s"]}' % (b"a" * LONGEST_SUGGESTION), 422, "at most"),
        (b'{"reason": "a", "suggest": %s}' % (b"[" * 500 + b"]" * 500), 422, "nested"),
        (b" " * (inputs.LARGEST_BODY + 1), 413, "128 KiB"),
    ],
    ids=lambda value: ascii(value)[:40],
)
async def test_a_bad_body_decides_nothing(api, body, status, cause):
    hold = await api.open_hold()

    assert_problem(await api.request("POST", f"{hold}/reject", content=body), status, cause)
    assert (await api.get(hold)).json()["state"] == "pending"


async def test_a_compressed_body_is_limited_by_its_full_size(api):
    headers, body = {"Content-Encoding": "gzip"}, gzip.compress(b" " * (8 << 20))

    assert_problem(await api.request("POST", "/v1/kill", None, headers, content=body), 413, "KiB")


async def test_a_body_that_does_not_decompress(api):
    headers = {"Content-Encoding": "gzip"}

    reply = await api.request("POST", "/v1/kill", "admin", headers, content=b"not gzip")

    assert_problem(reply, 400, "wrongly encoded")


@pytest.mark.parametrize(
    ("head", "status"),
    [
        (b"POST /v1/kill HTTP/1.1\r\nContent-Length: 9", b"408"),
        (b"GET /v1/holds/\xff HTTP/1.1", b"4"),
        (b"GET /v1/holds?agent=\xff HTTP/1.1", b"4"),
        (b"GET /v1/holds?\xff=1 HTTP/1.1", b"4"),
    ],
)
async def test_what_only_a_raw_client_can_send_is_the_clients_fault(api, monkeypatch, head, status):
    monkeypatch.setattr(inputs, "_BODY_SECONDS", 0.01)
    reader, writer = await asyncio.open_connection("127.0.0.1", api.port)

    token = api.secrets["admin"].encode()
    writer.write(b"%s\r\nHost: x\r\nAuthorization: Bearer %s\r\n\r\n" % (head, token))

    assert (await reader.readline()).split()[1].startswith(status)
    writer.close()


async def test_a_wrong_method_lists_the_right_ones(api):
    reply = await api.get("/v1/kill")

    assert_problem(reply, 405, "POST")
    assert reply.headers["allow"] == "POST"


async def test_a_store_failure_is_a_503(api):
    api.store.is_broken = True

    assert_problem(await api.get("/v1/holds"), 503, "switched off")
    assert_problem(await api.get("/readyz"), 503, "store is down")
    assert (await api.get("/healthz")).status_code == 200


async def test_a_proxy_that_is_not_listening_is_not_ready(api):
    api.is_listening = False

    assert_problem(await api.get("/readyz"), 503, "not listening")
    assert not (await api.get("/v1/status")).json()["ready"]


async def test_a_bug_is_a_500_that_quotes_nothing(api):
    api.policy = None

    headers = {"Authorization": f"Bearer {api.secrets['admin']}"}
    reply = await api.client.get("/v1/status", headers=headers)

    assert_problem(reply, 500, "failed to answer")
    assert "NoneType" not in reply.text
