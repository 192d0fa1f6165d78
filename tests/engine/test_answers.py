"""An answer that curl or a browser reads directly is read through the proxy, in clean framing."""

import pytest

from tests.engine.odd_answers import (
    BROKEN_OFF,
    CHUNK,
    CHUNKED,
    CHUNKS,
    LIKE_CURL,
    OK,
    REFUSED,
    SIZED,
    UNAMBIGUOUS,
)
from tests.engine.scripted import HOST, Script, ScriptedOrigin
from tests.support import wire
from tests.support.requirements import requires

pytestmark = requires("curl")
GET = f"GET http://{HOST}:81/ HTTP/1.1\r\nHost: {HOST}:81\r\n\r\n".encode()


def through_proxy(origin, case):
    """An HTTP/1.1 client is never given an HTTP/2 origin."""
    versions = ["--http2"] if case.script.http2 else ["--http1.1", "--http2"]
    return [origin.curl(version, *case.options) for version in versions]


def assert_is(case, fetched):
    assert fetched, "curl failed"
    assert fetched.status == case.status
    assert {name: fetched.values(name) for name in case.fields} == case.fields
    assert "-I" in case.options or fetched.body == case.body  # -I writes the head as the body


@pytest.mark.parametrize("name", LIKE_CURL)
def test_curl_gets_through_the_proxy_what_it_gets_directly(rig, tmp_path, name):
    case = LIKE_CURL[name]
    with ScriptedOrigin(rig, tmp_path, case.script) as origin:
        direct = origin.curl(*case.options, direct=True)
        for fetched in through_proxy(origin, case):
            assert_is(case, fetched)
            assert direct.status == fetched.status
            assert "-I" in case.options or direct.body == fetched.body


@pytest.mark.parametrize("name", UNAMBIGUOUS)
def test_an_untidy_answer_with_one_meaning_is_repaired(rig, tmp_path, name):
    case = UNAMBIGUOUS[name]
    with ScriptedOrigin(rig, tmp_path, case.script) as origin:
        for fetched in through_proxy(origin, case):
            assert_is(case, fetched)


@pytest.mark.parametrize("name", REFUSED)
def test_an_answer_with_no_sure_meaning_is_refused(rig, tmp_path, name):
    case = REFUSED[name]
    with ScriptedOrigin(rig, tmp_path, case.script) as origin:
        for fetched in through_proxy(origin, case):
            assert (fetched.status, fetched.values(b"holdshort-status")) == (502, [b"unknown"])


@pytest.mark.parametrize("name", BROKEN_OFF)
def test_an_answer_that_breaks_off_fails_as_it_does_directly(rig, tmp_path, name):
    case = BROKEN_OFF[name]
    with ScriptedOrigin(rig, tmp_path, case.script) as origin:
        assert origin.curl(direct=True) is None
        assert not any(through_proxy(origin, case))


def test_the_client_gets_one_answer_in_clean_framing_from_bytes_that_come_singly(rig):
    sent = b"HTTP/1.1 200 OK\nContent-Length: 1\nX-A : 1\r2\nTransfer-Encoding: chunked\n\n"
    sent += b"1 ;x\nw\r\n0\nX-Sum :\n 1\n\n"
    with wire.dial(rig) as sock:
        sock.sendall(GET + f"GET http://{HOST}/ HTTP/1.0\r\n\r\n".encode())
        with rig.accept() as origin:
            origin.recv(1 << 16)
            for byte in sent:
                origin.sendall(bytes([byte]))
                rig.call(lambda: None)
            assert wire.read_until_closed(origin) == b""
        first, _, second = wire.read_until_closed(sock).rpartition(OK)

    assert first == OK + b"X-A: 1 2\r\n" + CHUNKED + b"1\r\nw\r\n0\r\nX-Sum: 1\r\n\r\n"
    assert second.endswith(b'{"from": "origin"}')


def test_an_http_1_0_client_gets_no_trailers_in_its_body(rig):
    with wire.dial(rig) as sock:
        sock.sendall(GET.replace(b"HTTP/1.1", b"HTTP/1.0"))
        with rig.accept() as origin:
            origin.recv(1 << 16)
            origin.sendall(OK + CHUNKED + CHUNK + b"0\r\nX-Sum: 1\r\n\r\n")

            assert wire.read_until_closed(sock).endswith(b"\r\n\r\nwhole")


@pytest.mark.parametrize(
    "sent",
    [
        OK + b"Content-Length: 99\r\n" + CHUNKED + CHUNKS,
        OK + b"Transfer-Encoding: identity\r\n" + SIZED,
        b"HTTP/1.1 204 No\r\nContent-Length: 5\r\n\r\n",
    ],
    ids=["length and chunked", "odd coding", "204 with a length"],
)
def test_a_connection_is_not_reused_after_an_answer_that_could_go_on(rig, sent):
    with wire.dial(rig) as sock:
        sock.sendall(GET)
        with rig.accept() as origin:
            origin.recv(1 << 16)
            origin.sendall(sent)

            assert wire.read_reply(sock).status < 300
            assert wire.read_until_closed(origin) == b""


@pytest.mark.parametrize("version", ["--http1.1", "--http2"])
def test_an_untidy_answer_ahead_of_the_upload_reaches_the_client(rig, tmp_path, version):
    (upload := tmp_path / "upload").write_bytes(bytes(8 << 20))
    script = Script(b"HTTP/1.1 413 No\r\nContent-Length: 5\r\n" + SIZED)
    with ScriptedOrigin(rig, tmp_path, script) as origin:
        fetched = origin.curl(version, "-X", "PUT", "-H", "Expect:", "--data-binary", f"@{upload}")

    assert (fetched.status, fetched.body) == (413, b"whole")
