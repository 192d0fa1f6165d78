"""An origin that answers with exact bytes or frames, and curl to fetch from it."""

import socket
import ssl
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass

import h2.config
import h2.connection
import h2.events
import hpack
from hyperframe.frame import ContinuationFrame, DataFrame, HeadersFrame

from tests.support.waiting import PATIENCE

HOST = "shop.example.com"
_FRAME_BYTES = 16 << 10


def fields(*pairs, end=False):
    """The frames of one header block on stream 1, with nothing checked or tidied."""
    block = hpack.Encoder().encode(pairs, huffman=False)
    first, *rest = (block[at : at + _FRAME_BYTES] for at in range(0, len(block), _FRAME_BYTES))
    frames = [HeadersFrame(1, first, flags=["END_STREAM"] * end)]
    frames += [ContinuationFrame(1, each) for each in rest]
    frames[-1].flags.add("END_HEADERS")
    return b"".join(frame.serialize() for frame in frames)


def data(body, *, end=True):
    return DataFrame(1, body, flags=["END_STREAM"] * end).serialize()


@dataclass(frozen=True)
class Script:
    """What the origin sends once it has a request's head. Then it closes, unless `stays`."""

    sent: bytes
    http2: bool = False
    stays: bool = False
    close_notify: bool = True
    raw_after: bytes = b""  # follows on the socket itself, outside TLS


class ScriptedOrigin:
    """Serves `script` over TLS on the rig's port 81. Use as a context manager."""

    def __init__(self, rig, folder, script, pem=None):
        self.rig, self.script, self._folder = rig, script, folder
        self.heard = []
        (folder / "origin.pem").write_bytes(pem or rig.origin.authority.issue_pem(HOST))
        roots = rig.origin.authority.certificate_pem + rig.authority.certificate_pem
        (folder / "both-roots.pem").write_bytes(roots)
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._context.load_cert_chain(folder / "origin.pem")
        self._context.set_alpn_protocols(["h2" if script.http2 else "http/1.1"])
        self._accepting = threading.Thread(target=self._accept, daemon=True)

    def __enter__(self):
        self._accepting.start()
        return self

    def __exit__(self, *_):
        self.rig.raw.shutdown(socket.SHUT_RDWR)
        self._accepting.join()

    def curl(self, *options, host=HOST, direct=False):
        """What curl makes of the answer, or None if it reports a failed transfer."""
        head, body = self._folder / "head", self._folder / "body"
        body.write_bytes(b"")
        command = ["curl", "-qs", "-m", str(PATIENCE), "-D", head, "-o", body, *options]
        if direct:
            command += ["--connect-to", f"::127.0.0.1:{self.rig.raw.getsockname()[1]}"]
        command += ["--noproxy", "", "--proxy", "" if direct else self.rig.proxy_address]
        command += ["--cacert", self._folder / "both-roots.pem", "--suppress-connect-headers"]
        command += ["-w", "%{http_code}", f"https://{host}:81/"]
        done = subprocess.run(command, capture_output=True, check=False)
        assert done.returncode != 28, "curl timed out"
        if done.returncode:
            return None
        lines = (line.partition(b":") for line in head.read_bytes().split(b"\n"))
        found = [(name.lower(), value.strip()) for name, colon, value in lines if colon]
        return Fetched(int(done.stdout), found, body.read_bytes())

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self.rig.accept()], daemon=True).start()

    def _serve(self, plain):
        script = self.script
        with suppress(OSError), self._context.wrap_socket(plain, server_side=True) as sock:
            self.heard.append((_hear_http2 if script.http2 else _hear_http1)(sock))
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 1)  # so that it arrives as one
            sock.sendall(script.sent)
            socket.socket.send(sock, script.raw_after)
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 0)
            if not script.stays:
                if script.close_notify:
                    sock.setblocking(False)
                    with suppress(ssl.SSLError):
                        sock.unwrap()
                    sock.settimeout(PATIENCE)
                sock.shutdown(socket.SHUT_WR)
            while sock.recv(1 << 16):  # closing with input unread would be a reset
                pass


@dataclass(frozen=True)
class Fetched:
    status: int
    fields: list[tuple[bytes, bytes]]  # headers, then trailers
    body: bytes

    def values(self, name):
        return [value for key, value in self.fields if key == name]


def _hear(sock):
    if received := sock.recv(1 << 16):
        return received
    raise ConnectionError


def _hear_http1(sock):
    received = b""
    while b"\r\n\r\n" not in received:
        received += _hear(sock)
    return received


def _hear_http2(sock):
    http = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False))
    http.initiate_connection()
    sock.sendall(http.data_to_send())
    while True:
        events = http.receive_data(_hear(sock))
        sock.sendall(http.data_to_send())
        for event in events:
            if isinstance(event, h2.events.RequestReceived):
                return b"".join(b"%b: %b\r\n" % pair for pair in event.headers)
