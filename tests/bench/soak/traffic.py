"""The load. Kills reach all of it, since it all goes to the hosts that the operator stops."""

import asyncio
import itertools
import random
import socket
import struct
from collections import Counter
from contextlib import asynccontextmanager

from tests.bench.crash.load import HOSTS, Load
from tests.support.origin import Answer, Pause
from tests.support.waiting import PATIENCE

TUNNEL_PORT = 5432
POLICY = f"""
tunnel: [{", ".join(f'"{host}:{TUNNEL_PORT}"' for host in HOSTS)}]
defaults: {{expires: 30s}}
rules:
  - {{name: model, match: {{method: POST, path: /stream}}, tier: 0, effect: read}}
  - {{name: notes, match: {{method: POST, path: /note}}, tier: 0}}
  - {{name: keep, match: {{method: DELETE}}, deny: People delete things.}}
"""
_DOWNLOAD, _PROMPT, _EVENTS = 2 << 20, 100 << 10, 10


class PacedLoad(Load):
    async def progress(self, steps):
        await super().progress(steps * 4)

    async def _call(self, *arguments, **options):
        await asyncio.sleep(1.6)
        return await super()._call(*arguments, **options)

    async def _admin(self, dice, exchange, method, path, **options):
        await asyncio.sleep(0.5 if method == "GET" else 0.02)
        return await super()._admin(dice, exchange, method, path, **options)


class Traffic:
    """Clients on bare sockets, so that they can stall or vanish at any byte."""

    def __init__(self, product, origin, seed):
        self._product, self._trust = product, product.trust()
        self._dice, self._numbers = random.Random(seed), itertools.count()
        self.done, self.cut, self.stuck = Counter(), Counter(), Counter()
        origin.answer("/page", Answer(b"x" * 1024))
        origin.answer("/note", Answer())
        origin.answer("/download", Answer(bytes(_DOWNLOAD)))
        origin.answer("/hang-up", Answer(hang_up=True))
        origin.answer("/stream", _stream)

    def actors(self):
        pauses = {
            self.kept_alive_reads: 0.5,
            self.passed_and_denied_writes: 0.5,
            self.streams: 0.5,
            self.tunnels: 0.5,
            self.slow_downloads: 2,
            self.slow_uploads: 1,
            self.vanishing_clients: 0.15,
            self.origins_that_hang_up: 1,
            self.event_feeds: 1,
        }
        return [self._repeat(visit, pause) for visit, pause in pauses.items()]

    async def _repeat(self, visit, pause):
        name = visit.__name__.replace("_", " ").capitalize()
        self.done[name] = 0
        while True:
            try:
                async with asyncio.timeout(PATIENCE):
                    await visit()
                self.done[name] += 1
            except TimeoutError:
                self.stuck[name] += 1
            except (OSError, asyncio.IncompleteReadError):
                self.cut[name] += 1
            await asyncio.sleep(self._dice.uniform(0, 5 * pause))

    async def kept_alive_reads(self):
        async with self._connection() as client:
            for _ in range(20):
                client.send("GET", f"/page?n={next(self._numbers)}")
                await client.answer()
                await asyncio.sleep(0.02)

    async def passed_and_denied_writes(self):
        async with self._connection() as client:
            client.send("POST", "/note", b"note=%d" % next(self._numbers))
            await client.answer()
            client.send("DELETE", f"/things/{next(self._numbers)}")
            await client.answer(403)

    async def streams(self):
        async with self._connection() as client:
            client.send("POST", "/stream", b'{"prompt": "%b"}' % (b"word " * (_PROMPT // 5)))
            await client.head()
            await client.reader.readuntil(b"\r\n0\r\n\r\n")

    async def tunnels(self):
        async with self._connection(TUNNEL_PORT) as client:
            for _ in range(5):
                client.send("GET", "/page")
                await client.answer()
                await asyncio.sleep(0.1)

    async def slow_downloads(self):
        async with self._connection() as client:
            client.send("GET", "/download")
            for _ in range(await client.head() // (64 << 10)):
                await client.reader.readexactly(64 << 10)
                await asyncio.sleep(0.05)

    async def slow_uploads(self):
        async with self._connection() as client:
            client.send("POST", "/note", length=20 * 1024)
            for _ in range(20):
                client.writer.write(b"x" * 1024)
                await client.writer.drain()
                await asyncio.sleep(0.05)
            await client.answer()

    async def vanishing_clients(self):
        """It resets its connection before TLS, in a head, in a body, or in an answer."""
        moment = self._dice.choice(["handshake", "head", "body", "download", "stream"])
        port = self._dice.choice([443, 443, TUNNEL_PORT])
        async with self._connection(port, secure=moment != "handshake") as client:
            match moment:
                case "handshake":
                    client.writer.write(b"\x16\x03\x01")
                case "head":
                    client.writer.write(b"GET /page HTTP/1.1\r\nHo")
                case "body":
                    path = self._dice.choice(["/note", "/never-whole"])
                    client.send("POST", path, b"half", length=1000)
                case "download":
                    client.send("GET", "/download")
                case "stream":
                    client.send("POST", "/stream", b"{}")
            await asyncio.sleep(self._dice.uniform(0, 0.1))
            linger = struct.pack("ii", 1, 0)
            if not client.writer.is_closing():
                sock = client.writer.get_extra_info("socket")
                sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)

    async def origins_that_hang_up(self):
        async with self._connection() as client:
            client.send("GET", "/hang-up")
            await client.answer(502)

    async def event_feeds(self):
        async with _Client.to(self._product.admin_url.removeprefix("http://")) as client:
            token = f"Authorization: Bearer {self._product.admin.token}\r\n"
            client.send("GET", self._dice.choice(["/v1/events", "/metrics"]), extra=token)
            await client.head()
            await asyncio.sleep(self._dice.uniform(0, 5))

    @asynccontextmanager
    async def _connection(self, port=443, *, secure=True):
        async with _Client.to(self._product.proxy_address) as client:
            host = self._dice.choice(HOSTS)
            client.host = f"{host}:{port}"
            client.send("CONNECT", client.host)
            await client.head()
            if secure and port != TUNNEL_PORT:
                await client.writer.start_tls(self._trust, server_hostname=host)
            yield client


class _Client:
    def __init__(self, reader, writer, host):
        self.reader, self.writer, self.host = reader, writer, host

    @classmethod
    @asynccontextmanager
    async def to(cls, address):
        reader, writer = await asyncio.open_connection(*address.split(":"))
        try:
            yield cls(reader, writer, address)
        finally:
            writer.transport.abort()

    def send(self, method, target, body=b"", *, length=None, extra=""):
        if method == "POST":
            extra += f"Content-Length: {length or len(body)}\r\n"
        head = f"{method} {target} HTTP/1.1\r\nHost: {self.host}\r\n{extra}\r\n"
        self.writer.write(head.encode() + body)

    async def head(self, expected=200):
        """The body's length."""
        status, *lines = (await self.reader.readuntil(b"\r\n\r\n")).decode().lower().splitlines()
        if int(status.split()[1]) != expected:
            raise ConnectionError(status)
        return int(dict(line.split(": ", 1) for line in lines if line).get("content-length", 0))

    async def answer(self, expected=200):
        await self.reader.readexactly(await self.head(expected))


def _stream(_):
    parts = []
    for number in range(_EVENTS):
        parts += [b"data: %d\n\n" % number, pause := Pause()]
        asyncio.get_running_loop().call_later(0.03 * (number + 1), pause.release)
    return Answer(parts, headers={"content-type": "text/event-stream"})
