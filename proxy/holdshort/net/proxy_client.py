"""Sends CONNECT and the like to an upstream proxy, and reads the head of its answer."""

import socket
from collections.abc import Mapping

import h11

from holdshort.net import tls_socket
from holdshort.request.http import Headers, Response


async def ask(
    sock: socket.socket, method: str, target: str, headers: Mapping[str, str]
) -> Response:
    """The head of the proxy's answer. Raises OSError and h11.RemoteProtocolError."""
    http = h11.Connection(h11.CLIENT)
    request = h11.Request(method=method, target=target, headers=list(headers.items()))
    await tls_socket.send_all(sock, http.send(request))
    while not isinstance(event := http.next_event(), h11.Response):
        if event is h11.NEED_DATA:
            # A byte at a time, since what follows the head is the origin's: a greeting, say.
            http.receive_data(await tls_socket.receive(sock, 1))
    found = tuple((name.decode(), value.decode("latin-1")) for name, value in event.headers)
    return Response(event.status_code, headers=found)


def is_squid_error(headers: Headers) -> bool:
    """Whether Squid made this answer itself. Other proxies' answers look like an origin's."""
    return any(name.lower() == "x-squid-error" for name, _ in headers)
