"""A WebSocket origin on loopback, over TLS, that records what reaches it."""

import queue
import ssl
import tempfile
import threading
from dataclasses import dataclass, field

from websockets.exceptions import ConnectionClosed
from websockets.frames import Frame, Opcode
from websockets.sync.server import ServerConnection, serve

from holdshort.net.ca import Authority
from tests.support.waiting import PATIENCE


def threaded_trust(product):
    """For websockets' threaded client, which reads and writes one TLS session from two threads.

    Under TLS 1.3, it now and then never sends its upgrade.
    """
    context = product.trust()
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    return context


@dataclass
class Socket:
    connection: ServerConnection
    messages: list = field(default_factory=list)
    closed: threading.Event = field(default_factory=threading.Event)

    def until_closed(self):
        """All the messages that it ever got."""
        assert self.closed.wait(PATIENCE), "the origin's socket stayed open"
        return self.messages


class _Recording(ServerConnection):
    def __init__(self, *arguments, **options):
        self.control_frames = []
        super().__init__(*arguments, **options)

    def process_event(self, event):
        if isinstance(event, Frame) and event.opcode in (Opcode.PING, Opcode.PONG, Opcode.CLOSE):
            self.control_frames.append((event.opcode.name, bytes(event.data)))
        super().process_event(event)


class SocketOrigin:
    """Echoes every message. It stands in for an Origin behind a Product."""

    def __init__(self, host):
        self.authority = Authority.generate("Test origin CA")
        self.reset()
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with tempfile.NamedTemporaryFile() as pem:
            pem.write(self.authority.issue_pem(host))
            pem.flush()
            tls.load_cert_chain(pem.name)
        self._server = serve(
            self._echo,
            "127.0.0.1",
            0,
            ssl=tls,
            max_size=None,
            create_connection=_Recording,
            process_request=self._greet,
        )
        self.address = f"127.0.0.1:{self._server.socket.getsockname()[1]}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def reset(self):
        self.upgrades = []
        self._sockets = queue.Queue()

    def next_socket(self):
        return self._sockets.get(timeout=PATIENCE)

    def _greet(self, connection, request):
        self.upgrades.append(request)
        return connection.respond(401, "Sign in.") if request.path.endswith("/private") else None

    def _echo(self, connection):
        self._sockets.put(socket := Socket(connection))
        try:
            while True:
                socket.messages.append(message := connection.recv())
                try:
                    connection.send(message)
                except ConnectionClosed:
                    continue  # what it has already received is still recorded
        except ConnectionClosed:
            socket.closed.set()
