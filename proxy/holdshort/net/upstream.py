"""Which proxy, if any, Holdshort's own connections leave through."""

import base64
import ipaddress
import os
from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote, unquote_to_bytes, urlsplit

from holdshort.net.link_local import is_link_local
from holdshort.net.names import canonical_host, format_address, ip_address, parse_address
from holdshort.request.http import DEFAULT_PORTS

FLAG = "--upstream-proxy"
_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_LOOPBACK = ("localhost", "127.0.0.0/8", "::1")


@dataclass(frozen=True, slots=True)
class UpstreamProxy:
    scheme: str
    host: str
    port: int
    source: str
    """The flag or variable that named it."""
    login: bytes = field(repr=False)
    """`user:password`, or nothing."""

    @classmethod
    def parse(cls, text: str, source: str) -> Self:
        """Raises ValueError, which quotes nothing: any part of a bad URL may be the password."""
        text = text.strip()
        if text.lower().startswith("socks") and "://" in text:
            raise ValueError(f"{source} is a SOCKS proxy. Give an http:// or https:// one")
        with suppress(ValueError):
            url = urlsplit(text if "://" in text else f"http://{text}")
            is_bare = url.path in ("", "/") and not (url.query or url.fragment)
            if url.scheme in DEFAULT_PORTS and is_bare and url.port != 0:
                host, port = canonical_host(url.hostname or ""), url.port
                userinfo = f"{url.username}:{url.password or ''}" if url.username else ""
                login = unquote_to_bytes(os.fsencode(userinfo))
                return cls(url.scheme, host, port or DEFAULT_PORTS[url.scheme], source, login)
        raise ValueError(
            f"{source} is not http[s]://[USER:PASSWORD@]HOST:PORT. "
            "In a password, percent-encode characters such as / ? # and %"
        )

    def __str__(self) -> str:
        """Its URL, without the user and password."""
        return f"{self.scheme}://{format_address(self.host, self.port)}"

    @property
    def url_for_requests(self) -> str:
        """With the login, spelt so that `requests`, which sends Latin-1, sends the same bytes."""
        userinfo = quote(self.login.decode("latin-1"), safe=":")
        return str(self).replace("://", f"://{userinfo}@") if userinfo else str(self)

    @property
    def headers(self) -> dict[str, str]:
        """The headers that log in to the proxy. They must not reach an origin."""
        encoded = base64.b64encode(self.login).decode()
        return {"Proxy-Authorization": f"Basic {encoded}"} if encoded else {}

    def refusal(self, status: int) -> str:
        """Part of an error message. The proxy's own text is left out: it may quote the login."""
        advice = f" (check the user and password in {self.source})" if status == 407 else ""
        return f"the upstream proxy {self} answered {status}{advice}"


@dataclass(frozen=True, slots=True)
class Upstream:
    http: UpstreamProxy | None = None
    """For http:// requests."""
    https: UpstreamProxy | None = None
    """For everything else."""
    no_proxy: tuple[str, ...] = ()

    @classmethod
    def load(cls, flag: str | None, environment: Mapping[str, str]) -> Self:
        """From the flag, else from the usual variables. Raises ValueError."""
        if flag == "off":
            return cls()
        _, listed = _variable("no_proxy", environment)
        no_proxy = tuple(listed.lower().replace(",", " ").split())
        if flag:
            proxy = UpstreamProxy.parse(flag, FLAG)
            return cls(proxy, proxy, no_proxy)
        if "*" in no_proxy:
            return cls()
        found = (_variable(name, environment) for name in ("http_proxy", "https_proxy"))
        http, https = (UpstreamProxy.parse(text, name) if text else None for name, text in found)
        return cls(http, https, no_proxy)

    @property
    def proxies(self) -> list[UpstreamProxy]:
        return [proxy for proxy in (self.https, self.http) if proxy]

    def proxy_for(self, scheme: str, host: str, port: int) -> UpstreamProxy | None:
        proxy = self.http if scheme == "http" else self.https
        if proxy is None or is_on_this_machine(host) or self.exempts(host, port):
            return None
        return proxy

    def exempts(self, host: str, port: int) -> bool:
        return any(_matches(entry, host, port) for entry in self.no_proxy)

    def export(self, environment: MutableMapping[str, str]) -> None:
        """Set the usual variables to agree, for Apprise, which connects with `requests`."""
        for name in _VARIABLES:
            environment.pop(name, None)
            environment.pop(name.upper(), None)
        for name, proxy in (("http_proxy", self.http), ("https_proxy", self.https)):
            if proxy:
                environment[name] = proxy.url_for_requests
        exempt = (entry.removeprefix("*.") for entry in (*_LOOPBACK, *self.no_proxy))
        is_direct = not self.proxies or "*" in self.no_proxy
        environment["no_proxy"] = "*" if is_direct else ",".join(exempt)


DIRECT = Upstream()


def is_on_this_machine(host: str) -> bool:
    """Whether a proxy would take `host` for itself, or for its own metadata service."""
    if address := ip_address(host):
        return address.is_loopback or address.is_unspecified or is_link_local(host)
    return host == "localhost" or host.endswith(".localhost")


def _variable(name: str, environment: Mapping[str, str]) -> tuple[str, str]:
    """Its name as spelt there, and its value. As with curl, lower case comes first."""
    name = name if environment.get(name, "").strip() else name.upper()
    return name, environment.get(name, "").strip()


def _matches(entry: str, host: str, port: int) -> bool:
    """An entry of NO_PROXY is `*`, a network, or a domain or an address with an optional port."""
    if entry == "*":
        return True
    with suppress(ValueError):
        network, address = ipaddress.ip_network(entry, strict=False), ip_address(host)
        return address is not None and address in network
    entry = entry.lstrip("*.")
    for candidate in (entry, f"{entry}:{port}"):
        with suppress(ValueError):
            domain, its_port = parse_address(candidate)
            return its_port == port and (host == domain or host.endswith(f".{domain}"))
    return False
