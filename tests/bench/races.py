"""Races of an approval against a kill.

The origin is a bare socket, read in the same thread that hears the kill's acknowledgement. On
loopback a byte is readable as soon as it is sent, so one that is absent at that moment and there
later started to leave after the acknowledgement.
"""

import random
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tests.support.origin import Origin
from tests.support.product import Product

ANSWER = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"


class BareOrigin:
    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.setblocking(False)
        self.connections = []

    def has_bytes(self):
        """Answers whatever has arrived, and says whether anything had."""
        with suppress(BlockingIOError):
            while True:
                self.connections.append(self.listener.accept()[0])
        arrived = False
        for connection in self.connections:
            with suppress(OSError):
                if connection.recv(65536, socket.MSG_DONTWAIT):
                    arrived = True
                    connection.send(ANSWER)
        return arrived

    def reset(self):
        while self.connections:
            self.connections.pop().close()


def race(folder, count, seed=1, **options):
    """How each race ended: the hold's state, or "LEFT LATE", which ends the series."""
    bare, chance, endings = BareOrigin(), random.Random(seed), Counter()
    route = [f"::127.0.0.1:{bare.listener.getsockname()[1]}"]
    with (
        bare.listener,
        Origin() as unused,
        Product(folder, unused, connect_to=route, **options) as product,
        product.client() as agent,
        ThreadPoolExecutor(2) as pool,
    ):
        admin, lead = product.admin, 0.005
        for n in range(count):
            call = pool.submit(agent.post, f"http://shop.example.com/race-{n}.")
            hold = admin.wait_for_hold(f"race-{n}.")
            delay, together = lead * chance.uniform(-0.3, 1.7), threading.Barrier(2)

            def approve(hold=hold, delay=delay, together=together):
                together.wait()
                time.sleep(max(-delay, 0))
                admin.approve(hold)

            approving = pool.submit(approve)
            together.wait()
            time.sleep(max(delay, 0))
            admin.kill().raise_for_status()
            before = bare.has_bytes()

            approving.result()
            late = False
            while not call.done() or admin.hold(hold)["state"] == "sending":
                late |= bare.has_bytes() and not before
            late |= bare.has_bytes() and not before
            endings["LEFT LATE" if late else admin.hold(hold)["state"]] += 1
            if late:
                break
            # Keep the kills near the moment of departure, however fast the machine is.
            lead *= 0.9 if before else 1.1
            admin.resume().raise_for_status()
            admin.reject(hold)
            bare.reset()
    return endings
