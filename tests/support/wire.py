"""Clients that put exact bytes and frames on the wire, which no SDK would."""

import http.client
import socket
from dataclasses import dataclass

import h2.config
import h2.connection
import h2.events

from tests.support.waiting import PATIENCE


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str]  # names in lower case
    body: bytes


def dial(product):
    """A TCP connection to the proxy."""
    host, port = product.proxy_address.split(":")
    sock = socket.create_connection((host, int(port)), PATIENCE)
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return sock


def read_reply(sock, method="GET"):
    """The next HTTP/1.1 reply, or None if the proxy closed the connection instead."""
    with http.client.HTTPResponse(sock, method=method) as response:
        try:
            response.begin()
        except ConnectionError:
            return None
        headers = {name.lower(): value for name, value in response.getheaders()}
        opened = method == "CONNECT" and response.status == 200
        return Reply(response.status, headers, b"" if opened else response.read())


def read_until_closed(sock):
    received = b""
    try:
        while data := sock.recv(1 << 16):
            received += data
    except ConnectionError:
        pass
    return received


def connect(sock, authority, token=None):
    """Ask for a tunnel, and return the reply."""
    login = f"Proxy-Authorization: Bearer {token}\r\n" if token else ""
    sock.sendall(f"CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n{login}\r\n".encode())
    return read_reply(sock, "CONNECT")


def tunnel(product, authority, token=None):
    sock = dial(product)
    reply = connect(sock, authority, token)
    assert reply.status == 200, reply
    return sock


def tls_tunnel(product, host, *, sni=None, alpn="http/1.1", token=None):
    context = product.trust()
    context.set_alpn_protocols([alpn])
    return context.wrap_socket(tunnel(product, f"{host}:443", token), server_hostname=sni or host)


class Http2Client:
    """One HTTP/2 connection through the proxy. Use as a context manager."""

    def __init__(self, product, host, token=None):
        self._host = host
        self._sock = tls_tunnel(product, host, alpn="h2", token=token)
        assert self._sock.selected_alpn_protocol() == "h2"
        config = h2.config.H2Configuration(
            header_encoding="latin-1",
            validate_outbound_headers=False,
            normalize_outbound_headers=False,
        )
        self._http = h2.connection.H2Connection(config)
        self._http.initiate_connection()
        self._events = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._sock.close()

    def send(self, method, path, body=None, *, headers=(), trailers=None, authority=None):
        """Send a request with only the headers given, and return its stream's id."""
        stream = self._http.get_next_available_stream_id()
        head = [(":method", method), (":scheme", "https"), (":path", path)]
        head += [(":authority", authority or self._host), *headers]
        self._http.send_headers(stream, head, end_stream=body is None)
        if body is not None:
            self._http.send_data(stream, body, end_stream=trailers is None)
        if trailers is not None:
            self._http.send_headers(stream, trailers, end_stream=True)
        self._flush()
        return stream

    def reset(self, stream):
        self._http.reset_stream(stream)
        self._flush()

    def reply(self, stream):
        """The stream's reply, or None if it was reset or the connection closed."""
        while True:
            events = [e for e in self._events if getattr(e, "stream_id", None) == stream]
            if any(isinstance(e, h2.events.StreamEnded) for e in events):
                (head,) = (e for e in events if isinstance(e, h2.events.ResponseReceived))
                headers = dict(head.headers)
                body = b"".join(e.data for e in events if isinstance(e, h2.events.DataReceived))
                return Reply(int(headers[":status"]), headers, body)
            if any(isinstance(e, h2.events.StreamReset) for e in events) or not self._read():
                return None

    def _flush(self):
        self._sock.sendall(self._http.data_to_send())

    def _read(self):
        try:
            data = self._sock.recv(1 << 16)
        except ConnectionError:
            return False
        for event in self._http.receive_data(data):
            self._events.append(event)
            if isinstance(event, h2.events.DataReceived):
                self._http.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
        if data:
            self._flush()
        return bool(data)
