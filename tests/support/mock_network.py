"""The product with no way to a real address. Run this file in place of `holdshort`.

Its resolver knows one name. In place of each connection, it makes a socket pair whose other end
answers with the address that was asked for.
"""

import runpy
import socket
import threading
from contextlib import suppress

import aiohappyeyeballs
import uvloop

NAME, ADDRESS = "inner.example.com", "169.254.0.7"


class _Paired(socket.socket):
    def getsockname(self):
        return "192.0.2.2", self.fileno()

    def getpeername(self):
        return self.peer

    def setsockopt(self, *_):
        pass


def _resolve(host, port, **_):
    if host not in (NAME, ADDRESS):
        raise socket.gaierror
    return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (ADDRESS, port))]


async def _resolve_on_loop(_, host, port, **__):
    return _resolve(host, port)


async def _pair(addresses, **_):
    near, far = socket.socketpair()
    sock = _Paired(fileno=near.detach())
    sock.peer = addresses[0][4]
    sock.setblocking(False)
    threading.Thread(target=_answer, args=(far, sock.peer), daemon=True).start()
    return sock


def _answer(sock, peer):
    body = f"{peer[0]}:{peer[1]}".encode()
    with sock, suppress(OSError):
        while sock.recv(1 << 16):
            sock.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))


def _refuse(*_, **__):
    raise AssertionError("the product tried to connect past the mock")


if __name__ == "__main__":
    socket.getaddrinfo, uvloop.Loop.getaddrinfo = _resolve, _resolve_on_loop
    aiohappyeyeballs.start_connection = _pair
    uvloop.Loop.sock_connect = uvloop.Loop.create_connection = _refuse
    socket.socket.connect = socket.socket.connect_ex = _refuse
    runpy.run_module("holdshort", run_name="__main__")
