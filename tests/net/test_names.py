import pytest

from holdshort.net.dialer import Route
from holdshort.net.names import canonical_host, parse_address


@pytest.mark.parametrize(
    ("text", "host"),
    [
        ("API.Example.COM.", "api.example.com"),
        ("bücher.example", "xn--bcher-kva.example"),
        ("Faß.de", "xn--fa-hia.de"),
        ("XN--FA-HIA.de", "xn--fa-hia.de"),
        ("βόλος.example", "xn--nxasmm1c.example"),
        ("_a.☃.example。", "_a.xn--n3h.example"),
        ("127.1", "127.0.0.1"),
        ("0x7f000001", "127.0.0.1"),
        ("0177.0.0.1.", "127.0.0.1"),
        ("[::FFFF:7f00:1]", "127.0.0.1"),
        ("[2001:DB8:0::1]", "2001:db8::1"),
    ],
)
def test_every_spelling_of_a_host_comes_to_one(text, host):
    assert canonical_host(text) == host


@pytest.mark.parametrize(
    "text",
    ["", ".", "a..b", "a.b..", "a b", "1.2.3.4 x", "a/b", "u@h", "a\0b", "fe80::1%lo", "a\n"],
)
def test_what_is_no_host_is_refused(text):
    with pytest.raises(ValueError, match="not a host"):
        canonical_host(text)


@pytest.mark.parametrize("text", ["8080", "host:", "host:99999", "host:-1", "host:٨"])
def test_an_address_needs_a_host_and_a_port(text):
    with pytest.raises(ValueError, match="HOST:PORT"):
        parse_address(text)


def test_a_route_is_written_as_for_curl():
    assert Route.parse("Shop.example:443:[::1]:") == Route("shop.example", 443, "::1", None)
    assert Route.parse("::127.0.0.1:9") == Route(None, None, "127.0.0.1", 9)
