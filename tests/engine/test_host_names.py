"""The name that a client sends is the one that is judged, dialled and verified."""

import ipaddress

import pytest
from cryptography import x509

from tests.engine.odd_answers import OK, SIZED
from tests.engine.scripted import HOST, Script, ScriptedOrigin
from tests.support import wire
from tests.support.requirements import requires

FASS = "xn--fa-hia.example"  # faß.example, which IDNA 2003 reads as fass.example


@pytest.mark.parametrize("host", [FASS, "a.xn--n3h.example", "a_b.example.com"])
@pytest.mark.parametrize(("scheme", "http2"), [("http", False), ("https", False), ("https", True)])
def test_a_name_reaches_the_gate_and_the_origin_unchanged(rig, scheme, http2, host):
    with rig.client(http2=http2) as agent:
        assert agent.get(f"{scheme}://{host}/").status_code == 200

    assert rig.gate.permit().request.host == host
    (request,) = rig.origin.requests
    assert (request.header("host") or request.header(":authority")) == host


def test_a_server_name_of_idna_2008_must_agree_with_the_tunnel(rig):
    with wire.tls_tunnel(rig, "fass.example", sni=FASS) as sock:
        sock.sendall(b"GET / HTTP/1.1\r\nHost: fass.example\r\n\r\n")

        assert wire.read_reply(sock).headers["holdshort-status"] == "denied"
    rig.origin.assert_untouched()


def test_a_name_that_is_not_ascii_is_refused(rig):
    with wire.dial(rig) as sock:
        assert wire.connect(sock, "faß.example:443").status == 400


def issue(rig, monkeypatch, names):
    """The origin's certificate, with these alternative names."""
    extension = x509.SubjectAlternativeName(
        x509.DNSName(each) if isinstance(each, str) else x509.IPAddress(each) for each in names
    )
    with monkeypatch.context() as patch:
        patch.setattr(x509, "SubjectAlternativeName", lambda _: extension)
        return rig.origin.authority.issue_pem("unrelated.test")


@requires("curl")
@pytest.mark.parametrize(
    ("host", "names", "valid"),
    [
        ("xn--fa-hia.example.com", ["*.example.com"], True),
        ("a_b.example.com", ["*.example.com"], True),
        (f"{HOST}.", [HOST.upper()], True),
        (HOST, ["192.0.2.1", "*.svc", HOST], True),
        ("127.0.0.1", ["*.svc", ipaddress.ip_address("127.0.0.1")], True),
        (FASS, ["fass.example"], False),
        ("a.b.example.com", ["*.example.com"], False),
        ("example.com", ["*.example.com", "*.com", "*"], False),
        (HOST, ["s*.example.com", "shop.*.com", "*.*.com"], False),
        ("127.0.0.1", ["127.0.0.1", "*.0.0.1", ipaddress.ip_address("127.0.0.2")], False),
        ("unrelated.test", ["other.test"], False),
    ],
)
def test_a_certificate_is_valid_where_curl_finds_it_so(
    rig, tmp_path, monkeypatch, host, names, valid
):
    pem = issue(rig, monkeypatch, names)
    with ScriptedOrigin(rig, tmp_path, Script(OK + SIZED), pem) as origin:
        assert origin.curl(host=host).status == (200 if valid else 502)
        assert len(origin.heard) == valid
        assert bool(origin.curl(host=host, direct=True)) == valid
