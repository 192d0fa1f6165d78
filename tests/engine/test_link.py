import asyncio
import socket

import uvloop

from holdshort_addons.engine import link
from holdshort_addons.engine.link import Link
from tests.support.waiting import PATIENCE


class Parting:
    """Has a last word for whatever it hears."""

    def __init__(self, sock):
        self.heard, self.released = b"", asyncio.Event()
        self.link = Link(sock, self)

    def on_data(self, data):
        self.heard += data
        self.link.write(b"bye")
        self.link.close()

    def on_end_of_file(self):
        self.link.release()

    def on_flushed(self):
        pass

    def on_released(self):
        self.released.set()


def test_links_that_are_reset_while_they_wait_their_turn_are_read_and_released():
    faults = []

    async def reset_many():
        asyncio.get_running_loop().set_exception_handler(lambda _, fault: faults.append(fault))
        owners = []
        with socket.create_server(("127.0.0.1", 0)) as listener:
            for _ in range(50):  # a short queue and a long one
                with socket.create_connection(listener.getsockname()) as peer:
                    owners.append(Parting(listener.accept()[0]))
                    peer.sendall(b"hello")
                    link.reset_on_close(peer)
        async with asyncio.timeout(PATIENCE):
            for owner in owners:
                await owner.released.wait()
        return [owner.heard for owner in owners]

    assert uvloop.run(reset_many()) == [b"hello"] * 50
    assert faults == []
