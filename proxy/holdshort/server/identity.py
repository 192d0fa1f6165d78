"""How a node introduces itself to its fleet."""

import hashlib
import hmac
import socket
from pathlib import Path

from holdshort.base.ids import new_id
from holdshort.base.version import version
from holdshort.features.fleet.nodes import Identity, NodeRole
from holdshort.server.resources import Resources
from holdshort.server.settings import NodeSettings, Settings

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def identify(settings: NodeSettings, resources: Resources) -> Identity:
    proxy = resources.proxy
    return Identity(
        id=new_id("n"),
        name=settings.node,
        role=NodeRole.PROXY if proxy else NodeRole.SERVE,
        agent=settings.agent if isinstance(settings, Settings) and not settings.gateway else None,
        version=version(),
        has_admin=resources.admin is not None,
        lease=settings.lease,
        seat=_seat(settings),
        secret=hmac.digest(proxy.keys.fingerprint, b"fleet", "sha256").hex() if proxy else None,
    )


def _seat(settings: NodeSettings) -> str | None:
    """The data folder, which this process has locked, as this running kernel knows it."""
    try:
        boot, folder = _BOOT_ID.read_text(), settings.data_dir.stat()
    except OSError:
        return None
    place = (boot, socket.gethostname(), folder.st_dev, folder.st_ino)
    return hashlib.sha256(ascii(place).encode()).hexdigest()
