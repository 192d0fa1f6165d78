"""HTTP/2 toward an origin, frame by frame."""

import ssl

import h2.config
import h2.connection
import h2.events
import httpx
import pytest
from hyperframe.frame import GoAwayFrame

from tests.support import wire

HOST = "shop.example.com"
URL = f"https://{HOST}:81/"


class FrameOrigin:
    def __init__(self, rig, folder):
        (pem := folder / "origin.pem").write_bytes(rig.origin.authority.issue_pem(HOST))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(pem)
        context.set_alpn_protocols(["h2"])
        self.sock = context.wrap_socket(rig.accept(), server_side=True)
        self.http = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False))
        self.http.initiate_connection()
        self.flush()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.sock.close()

    def flush(self):
        self.sock.sendall(self.http.data_to_send())

    def hear(self):
        return self.http.receive_data(self.sock.recv(1 << 16) or pytest.fail("the proxy hung up"))

    def next_request(self):
        while True:
            for event in self.hear():
                if isinstance(event, h2.events.RequestReceived):
                    return event.stream_id


def test_an_answer_that_follows_a_goaway_still_arrives(rig, background, tmp_path):
    with rig.client(http2=True) as agent:
        call = background(agent.post, URL)
        with FrameOrigin(rig, tmp_path) as origin:
            stream = origin.next_request()
            origin.sock.sendall(GoAwayFrame(last_stream_id=stream).serialize())
            origin.http.send_headers(stream, [(":status", "201")], end_stream=True)
            origin.flush()

            assert call.result().status_code == 201


def test_an_answer_that_ends_short_of_its_length_is_not_complete(rig, background, tmp_path):
    with rig.client(http2=True) as agent:
        call = background(agent.get, URL)
        with FrameOrigin(rig, tmp_path) as origin:
            stream = origin.next_request()
            origin.http.send_headers(stream, [(":status", "200"), ("content-length", "9")])
            origin.http.send_data(stream, b"half")
            origin.http.send_headers(stream, [("x-sum", "1")], end_stream=True)
            origin.flush()

            assert rig.gate.permit().ending() != "finished"
            assert isinstance(call.exception(), httpx.TransportError) or call.result().is_error


def test_an_origins_trailers_reach_an_http2_client(rig, tmp_path):
    context = rig.trust()
    context.set_alpn_protocols(["h2"])
    client = h2.connection.H2Connection()
    client.initiate_connection()
    request = {":method": "GET", ":scheme": "https", ":path": "/", ":authority": f"{HOST}:81"}
    client.send_headers(1, list(request.items()), end_stream=True)
    with context.wrap_socket(wire.tunnel(rig, f"{HOST}:81"), server_hostname=HOST) as sock:
        sock.sendall(client.data_to_send())
        with FrameOrigin(rig, tmp_path) as origin:
            stream = origin.next_request()
            origin.http.send_headers(stream, [(":status", "200")])
            origin.http.send_headers(stream, [("grpc-status", "0")], end_stream=True)
            origin.flush()
            events = []
            while not any(isinstance(event, h2.events.StreamEnded) for event in events):
                events += client.receive_data(sock.recv(1 << 16) or pytest.fail("closed"))

    trailers = [e.headers for e in events if isinstance(e, h2.events.TrailersReceived)]
    assert trailers == [[(b"grpc-status", b"0")]]


def test_a_client_that_does_not_read_holds_the_origin_back(rig, background, tmp_path):
    with rig.client(http2=True) as agent:
        call = background(agent.send, agent.build_request("GET", URL), stream=True)
        with FrameOrigin(rig, tmp_path) as origin:
            stream = origin.next_request()
            origin.http.send_headers(stream, [(":status", "200")])
            origin.sock.settimeout(0.5)

            def flood():
                for _ in range(4096):  # 64 MiB
                    while origin.http.local_flow_control_window(stream) < 1 << 14:
                        origin.hear()
                    origin.http.send_data(stream, bytes(1 << 14))
                    origin.flush()

            with pytest.raises(TimeoutError):
                flood()
            assert call.result().status_code == 200
