"""How quickly a kill acts under a flood, and whether one can lose a race. Run: make bench-kills"""

import asyncio
import multiprocessing
import socket
import ssl
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.bench.races import race
from tests.support import wire
from tests.support.origin import Origin
from tests.support.product import Product

FLOODERS, STREAMS, ROUNDS, RACES = 256, 8, 10, 1000
READ = b"GET /flood HTTP/1.1\r\nHost: flood.example.com\r\n\r\n"
WRITE = b"POST /flood HTTP/1.1\r\nHost: flood.example.com\r\nHoldshort-Wait: 0\r\n\r\n"


def flood(address, ca_file, answered):
    """Every connection asks again as soon as it is answered. One in eight writes."""

    async def loop(request, trust):
        while True:
            with suppress(OSError, asyncio.IncompleteReadError):
                reader, writer = await asyncio.open_connection(*address.split(":"))
                writer.write(b"CONNECT flood.example.com:443 HTTP/1.1\r\n\r\n")
                await reader.readuntil(b"\r\n\r\n")
                await writer.start_tls(trust, server_hostname="flood.example.com")
                while True:
                    writer.write(request)
                    head = (await reader.readuntil(b"\r\n\r\n")).lower()
                    await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
                    answered.value += 1

    async def everyone():
        trust = ssl.create_default_context(cafile=ca_file)
        await asyncio.gather(*(loop(READ if n % 8 else WRITE, trust) for n in range(FLOODERS)))

    asyncio.run(everyone())


def kill_once(product, listener):
    """Milliseconds to the acknowledgement, then to the last close, and whether it was stored."""
    with ExitStack() as stack:
        clients = [stack.enter_context(wire.dial(product)) for _ in range(STREAMS)]
        for sock in clients:
            sock.sendall(b"GET http://stream.example.com/ HTTP/1.1\r\n\r\n")
        streams = [stack.enter_context(listener.accept()[0]) for _ in clients]
        for stream in streams:
            stream.recv(1000)
            stream.sendall(b"HTTP/1.1 200 OK\r\n\r\ndata: 1\n\n")
        for sock in clients:
            assert sock.recv(1000).startswith(b"HTTP/1.1 200")
        began = time.monotonic()
        report = product.admin.kill(level="all").json()
        acknowledged = time.monotonic()
        for stream in streams:
            wire.read_until_closed(stream)
        closed = time.monotonic()
    assert report["cut"]["count"] >= STREAMS
    product.admin.resume().raise_for_status()
    return 1000 * (acknowledged - began), 1000 * (closed - acknowledged), report["recorded"]


def under_flood(folder):
    spawn = multiprocessing.get_context("spawn")
    with Origin() as busy, socket.create_server(("127.0.0.1", 0)) as streams:
        routes = [f"stream.example.com::127.0.0.1:{streams.getsockname()[1]}", f"::{busy.address}"]
        with Product(folder, busy, connect_to=routes) as product:
            product.admin.get("/v1/status")
            answered = spawn.Value("q", 0, lock=False)
            agent = spawn.Process(
                target=flood, args=(product.proxy_address, product.ca_file, answered)
            )
            agent.start()
            try:
                rounds = []
                for _ in range(ROUNDS):
                    target = answered.value + 4 * FLOODERS
                    while answered.value < target:
                        time.sleep(0.05)
                    rounds.append(kill_once(product, streams))
            finally:
                agent.kill()
    return zip(*rounds, strict=True)


def main():
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        acknowledged, closed, recorded = under_flood(Path(first))
        for name, times in (("acknowledged", acknowledged), ("streams closed after", closed)):
            print(f"{name}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")
        print(f"stored before the acknowledgement: {sum(recorded)} of {len(recorded)}")
        endings = race(Path(second), int(sys.argv[1]) if sys.argv[1:] else RACES)
    print(f"races: {dict(endings)}")
    is_slow = max(acknowledged) > 250 or max(closed) > 100
    return is_slow or not all(recorded) or "LEFT LATE" in endings


if __name__ == "__main__":
    sys.exit(main())
