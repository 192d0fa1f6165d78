"""Link-local addresses, and the others at which a cloud hands out the machine's credentials."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from ipaddress import ip_network

from holdshort.net.names import ip_address

_NETWORKS = tuple(
    ip_network(network)
    for network in (
        "169.254.0.0/16",
        "fe80::/10",
        "64:ff9b::169.254.0.0/112",  # the first, through NAT64
        "fd00:ec2::/32",  # AWS
        "fd20:ce::254",  # Google Cloud
        "168.63.129.16",  # Azure
        "100.100.100.200",  # Alibaba Cloud
        "192.0.0.192",  # Oracle Cloud
        "fd00:c1::a9fe:a9fe",  # Oracle Cloud
    )
)

type LinkLocalCheck = Callable[[str, int], bool]
"""Whether the policy lets this name or address be link-local, at this port."""


@lru_cache(1024)
def is_link_local(host: str) -> bool:
    """False for a name."""
    address = ip_address(host)
    return address is not None and any(address in network for network in _NETWORKS)


def is_barred(host: str, port: int, addresses: Iterable[str], allows: LinkLocalCheck) -> bool:
    """Whether `host` leads to a link-local address, with neither of the two allowed."""
    return any(
        is_link_local(address) and not (allows(host, port) or allows(address, port))
        for address in addresses
    )


def denial(host: str) -> str:
    return (
        f"{host} leads to a link-local address, where a cloud's metadata service may be. "
        "The policy's `link_local` can allow it."
    )
