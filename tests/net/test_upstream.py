"""No test here connects to anything but a listener of its own."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from holdshort.base.shares import current_agent
from holdshort.net import dialer, link_local, upstream
from holdshort.net.ca import Authority
from holdshort.net.dialer import Dialer, DialError
from holdshort.net.upstream import Upstream, UpstreamProxy
from tests.support.origin import Origin


@pytest.mark.parametrize(
    ("text", "name", "login"),
    [
        ("proxy.corp:3128", "http://proxy.corp:3128", None),
        ("HTTP://Proxy.Corp/", "http://proxy.corp:80", None),
        ("https://[::1]", "https://[::1]:443", None),
        ("http://a%5Cb:p%40s:s@p:1", "http://p:1", "Basic YVxiOnBAczpz"),
        ("a\\b:p@s:s@p:1", "http://p:1", "Basic YVxiOnBAczpz"),
        ("http://token@p:1", "http://p:1", "Basic dG9rZW46"),
    ],
)
def test_a_url_gives_a_name_without_the_login(text, name, login):
    proxy = UpstreamProxy.parse(text, "X")

    assert (str(proxy), proxy.headers.get("Proxy-Authorization")) == (name, login)


@pytest.mark.parametrize(
    "text",
    "socks5h://u:s3cr3t@p:1 ftp://p:1 http:// http://p:0 http://p:99999 http://u:s3cr3t "
    "http://u:s3cr3t/x@p:1 http://u:1#s3cr3t@p:1 http://p/proxy.pac http://[s3cr3t".split(),
)
def test_a_bad_url_is_refused_and_not_quoted(text):
    with pytest.raises(ValueError, match=r"^HTTPS_PROXY is ") as refused:
        Upstream.load(None, {"HTTPS_PROXY": text})

    assert "s3cr3t" not in str(refused.value)


@pytest.mark.parametrize(
    ("flag", "variables", "for_http", "for_https"),
    [
        (None, {}, None, None),
        (None, {"HTTPS_PROXY": "a"}, None, "a"),
        (None, {"HTTP_PROXY": "a", "https_proxy": "b", "HTTPS_PROXY": "c"}, "a", "b"),
        (None, {"https_proxy": "", "HTTPS_PROXY": "c"}, None, "c"),
        (None, {"HTTPS_PROXY": "socks5://a", "NO_PROXY": "*"}, None, None),
        ("f", {"HTTPS_PROXY": "socks5://a"}, "f", "f"),
        ("f", {"no_proxy": "shop.test"}, None, None),
        ("off", {"HTTPS_PROXY": "socks5://a", "HTTP_PROXY": "a"}, None, None),
    ],
)
def test_the_flag_comes_before_the_variables(flag, variables, for_http, for_https):
    loaded = Upstream.load(flag, variables)

    chosen = [loaded.proxy_for(scheme, "shop.test", 1) for scheme in ("http", "https")]

    assert [proxy and proxy.host for proxy in chosen] == [for_http, for_https]


@pytest.mark.parametrize(
    ("listed", "host", "is_direct"),
    [
        ("corp.test", "corp.test", True),
        ("a.test, .Corp.Test", "git.corp.test", True),
        ("*.corp.test", "git.corp.test", True),
        ("corp.test", "notcorp.test", False),
        ("corp.test:443", "corp.test", True),
        ("corp.test:444", "corp.test", False),
        ("10.0.0.0/8", "10.1.2.3", True),
        ("10.0.0.0/8", "11.1.2.3", False),
        ("10.1.2.3:443", "10.1.2.3", True),
        ("2001:db8::/32", "2001:db8::1", True),
        ("[2001:db8::1]", "2001:db8::1", True),
        ("<local>,.,,", "corp.test", False),
        ("", "127.0.0.2", True),
        ("", "app.localhost", True),
        ("", "169.254.0.7", True),
    ],
)
def test_which_hosts_are_reached_directly(listed, host, is_direct):
    loaded = Upstream.load("proxy:1", {"NO_PROXY": listed})

    assert (loaded.proxy_for("https", host, 443) is None) == is_direct


def test_off_hides_the_variables_from_libraries_too():
    variables = {"HTTPS_PROXY": "a", "all_proxy": "b", "HOME": "/"}

    Upstream.load("off", variables).export(variables)

    assert variables == {"HOME": "/", "no_proxy": "*"}


@pytest.fixture
def resolve(monkeypatch):
    """Has every name lead to 127.0.0.1, once `before` has returned for it."""
    real = socket.getaddrinfo

    def resolve(before=lambda host: None):
        def getaddrinfo(host, *arguments, **options):
            before(host)
            return real("127.0.0.1", *arguments, **options)

        monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)

    return resolve


async def test_a_name_that_is_link_local_here_is_not_handed_to_the_proxy(monkeypatch, resolve):
    resolve()
    for module in (link_local, upstream):
        monkeypatch.setattr(module, "is_link_local", lambda host: host == "127.0.0.1")
    with Origin() as proxy:
        with pytest.raises(DialError, match="link_local"):
            await Dialer(upstream=Upstream.load(proxy.address, {})).connect("a.test", proxy.port)

        proxy.assert_untouched()


async def test_a_name_whose_lookup_hangs_is_left_to_the_proxy_unless_its_port_is_holdshorts(
    monkeypatch, resolve
):
    over = threading.Event()
    resolve(lambda host: host == "a.test" and over.wait(30))
    monkeypatch.setattr(dialer, "_LOOKUP_SECONDS", 0.01)
    with Origin() as proxy, socket.create_server(("127.0.0.1", 0)) as own:
        through = Dialer(upstream=Upstream.load(proxy.address, {}))
        through.protect([own])

        with pytest.raises(DialError, match="Holdshort listens on that port too"):
            await through.connect("a.test", own.getsockname()[1])
        with await through.connect("a.test", 443):
            over.set()

        assert proxy.seen() == ["CONNECT a.test:443"]


async def test_an_https_proxy_that_is_not_trusted_never_gets_the_password():
    with Origin(Authority.generate("Unknown CA")) as proxy:
        through = Dialer(upstream=Upstream.load(f"https://u:pw@{proxy.address}", {}))

        with pytest.raises(DialError, match=f"https://{proxy.address} .* did not verify"):
            await through.connect("192.0.2.1", 443)

        assert proxy.received() == b""


async def test_one_agents_hanging_lookups_hold_up_no_other_agents(resolve):
    over = threading.Event()
    resolve(lambda host: host == "slow.test" and over.wait(30))
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(16))

    async def connect(agent, host, port):
        current_agent.set(agent)
        (await Dialer().connect(host, port)).close()

    with Origin() as origin:
        slow = [asyncio.create_task(connect("noisy", "slow.test", origin.port)) for _ in range(20)]
        await asyncio.create_task(connect("quiet", "quick.test", origin.port))
        assert not any(each.done() for each in slow)
        over.set()
        await asyncio.gather(*slow)
