"""All that the addon uses of mitmproxy's undocumented API. Review it on each upgrade.

No promise rests on the routing here: if it fails, `server_connect` refuses the connection.
"""

from mitmproxy import ctx
from mitmproxy.addons.proxyserver import Proxyserver
from mitmproxy.connection import Client
from mitmproxy.proxy.layer import NextLayer
from mitmproxy.proxy.layers import HttpLayer
from mitmproxy.proxy.layers.http import HTTPMode
from mitmproxy.proxy.mode_specs import ProxyMode, ReverseMode

from holdshort.net.names import format_address


def has_addon(name: str) -> bool:
    return ctx.master.addons.get(name) is not None


def add_addon(addon: object) -> None:
    ctx.master.addons.add(addon)


def unclaimed_options() -> list[str]:
    """Those that the user set, and that no addon has declared."""
    return list(ctx.options.deferred)


def is_running() -> bool:
    return _server().is_running


def listeners(mode: str | None = None) -> list[tuple[str, int]]:
    """Where mitmproxy listens, in this mode or in any. IPv4 comes first."""
    servers = [each for each in _server().servers if mode in (None, each.mode.type_name)]
    found = [address[:2] for each in servers for address in each.listen_addrs]
    return sorted(found, key=lambda address: ":" in address[0])


def mode_name(of: str | Client) -> str:
    """Of a value of the `mode` option, or of a client's connection."""
    mode = ProxyMode.parse(of) if isinstance(of, str) else of.proxy_mode
    return f"reverse:{mode.scheme}" if isinstance(mode, ReverseMode) else mode.type_name


def names_its_host(client: Client) -> bool:
    """Whether the user chose the address at which this client arrived."""
    return bool(client.proxy_mode.listen_host(ctx.options.listen_host))


def use_upstream_proxy(data: NextLayer, address: tuple[str, int]) -> None:
    """Turn a connection of the regular mode into one of the upstream mode.

    The `mode` option cannot do it: mitmproxy reads that before it loads a script.
    """
    layer, client = data.layer, data.context.client
    if isinstance(layer, HttpLayer) and layer.mode is HTTPMode.regular:
        client.proxy_mode = ProxyMode.parse(f"upstream:http://{format_address(*address)}")
        layer.mode = HTTPMode.upstream


def _server() -> Proxyserver:
    server: Proxyserver = ctx.master.addons.get("proxyserver")
    return server
