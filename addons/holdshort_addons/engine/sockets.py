"""The options of every TCP connection that the proxy drives."""

import socket
import struct
from contextlib import suppress

_NO_LINGER = struct.pack("ii", 1, 0)


def prepare(sock: socket.socket) -> None:
    sock.setblocking(False)
    with suppress(OSError):  # the peer may have gone already, which the first read will show
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)


def reset_on_close(sock: socket.socket) -> None:
    with suppress(OSError):
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)


def peer_port(sock: socket.socket) -> int | None:
    """None if the peer has already reset the connection."""
    try:
        return int(sock.getpeername()[1])
    except OSError:
        return None
