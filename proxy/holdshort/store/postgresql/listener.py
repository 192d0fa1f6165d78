"""LISTENs for other nodes' commits. This only cuts delay, since every waiter also polls."""

import random
import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import closing, suppress

import psycopg

from holdshort.store.postgresql.address import StoreAddress
from holdshort.store.postgresql.link import BoundedConnection, connect, script

_PING_SECONDS = 5
_RETRY_SECONDS = (0.2, 1.0)


class Listener:
    """A thread and a connection, from the first `listen` on. Callbacks run on that thread."""

    def __init__(self, address: StoreAddress) -> None:
        self._address = address
        self._wanted: dict[str, Callable[[str], None]] = {}
        self._closing = threading.Event()
        self._bell, self._rung = socket.socketpair()
        self._thread = threading.Thread(target=self._run, name="store-listen", daemon=True)

    def listen(self, channel: str, callback: Callable[[str], None]) -> None:
        """Only a channel's first callback is kept. It is given each payload."""
        if channel not in self._wanted and not self._closing.is_set():
            self._wanted = {**self._wanted, channel: callback}
            self._bell.send(b".")
            if self._thread.ident is None:
                self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._bell.close()
        if self._thread.ident is not None:
            self._thread.join()
        self._rung.close()

    def _run(self) -> None:
        while not self._closing.is_set():
            with suppress(psycopg.Error), closing(connect(self._address, {})) as connection:
                self._attend(connection)
            # At random, so that a fleet does not come back all at once.
            self._closing.wait(random.uniform(*_RETRY_SECONDS))

    def _attend(self, connection: BoundedConnection) -> None:
        heard: dict[str, Callable[[str], None]] = {}
        connection.add_notify_handler(lambda notice: self._wanted[notice.channel](notice.payload))
        with selectors.DefaultSelector() as selector:
            selector.register(connection.fileno(), selectors.EVENT_READ)
            selector.register(self._rung, selectors.EVENT_READ)
            while not self._closing.is_set():
                for channel, callback in self._wanted.items():
                    if channel not in heard:
                        script(connection, f"LISTEN {channel}")
                        heard[channel] = callback
                        callback("")  # for whatever was missed until now
                ready = [key.fileobj for key, _ in selector.select(_PING_SECONDS)]
                if self._rung in ready:
                    self._rung.recv(64)
                elif ready:
                    connection.pgconn.consume_input()
                else:
                    script(connection, "SELECT 1")
                while notice := connection.pgconn.notifies():
                    heard[notice.relname.decode()](notice.extra.decode())
