"""Has mitmproxy take the host names that Holdshort takes.

It decodes each name by IDNA 2003, and so refuses `xn--fa-hia.de` (faß.de) in a request and ignores
it as a TLS server name. Holdshort never decodes a name: the ASCII form is judged and dialled.
"""

from mitmproxy.net import check
from mitmproxy.net.http import url

from holdshort.net.names import canonical_host

_parse_authority = url.parse_authority


def is_valid_host(host: str | bytes) -> bool:
    try:
        canonical_host(host.decode("ascii") if isinstance(host, bytes) else host)
    except ValueError:
        return False
    return True


def parse_authority(authority: str | bytes, check: bool) -> tuple[str, int | None]:
    """mitmproxy decodes only what it is given as bytes."""
    text = authority.decode() if isinstance(authority, bytes) else authority
    return _parse_authority(text, check)


check.is_valid_host = url.is_valid_host = is_valid_host  # type: ignore[attr-defined]
url.parse_authority = parse_authority
