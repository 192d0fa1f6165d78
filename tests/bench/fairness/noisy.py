"""The kinds of noisy agent. Each runs in a process of its own, with the origins that it uses."""

import asyncio
import json
import os
import resource
import ssl
from base64 import b64encode
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

import h2.connection
import h2.events

from tests.support.noise import MIB, card_like, gzipped, head, post
from tests.support.origin import Origin

HOST, TUNNEL = "noisy.example.com", "tunnel.example.com"
URL = f"http://{HOST}/noise"
DESCRIPTORS = 2048
"""The product's limit."""


@dataclass
class Agent:
    token: str
    proxy: str
    admin: str
    smtp: str
    ca_file: str
    done: Any = None
    """A shared count of the things that it has done."""

    def did(self):
        self.done.value += 1

    async def crowd(self, count, act, address=None):
        """Keep `count` connections acting. Each is opened again when it ends."""

        async def one():
            while True:
                with suppress(OSError, asyncio.IncompleteReadError):
                    place = (address or self.proxy).split(":")
                    reader, writer = await asyncio.open_connection(*place)
                    with closing(writer):
                        await act(reader, writer)
                await asyncio.sleep(0.1)

        await asyncio.gather(*(one() for _ in range(count)))

    async def repeat(self, count, request):
        async def act(reader, writer):
            writer.write(request)
            await writer.drain()
            self.did()
            await answer(reader)

        await self.crowd(count, act)

    async def pour(self, writer, block):
        while True:
            writer.write(block)
            await writer.drain()
            self.did()
            await asyncio.sleep(0)

    async def connect(self, reader, writer, host, trust=None):
        writer.write(head(self.token, f"CONNECT {host}:443"))
        await reader.readuntil(b"\r\n\r\n")
        if trust:
            await writer.start_tls(trust, server_hostname=host)

    def trust(self, protocol="http/1.1"):
        context = ssl.create_default_context(cafile=self.ca_file)
        context.set_alpn_protocols([protocol])
        return context


async def answer(reader):
    lines = (await reader.readuntil(b"\r\n\r\n")).lower()
    await reader.readexactly(int(lines.split(b"content-length:")[1].split()[0]))


async def stalled(agent):
    """Four uploads of 64 MiB, each a byte short"""
    await agent.repeat(4, post(agent.token, URL, bytes(64 * MIB))[:-1])


async def cards(agent):
    """Four gzip bodies of card-like digits"""
    await agent.repeat(4, gzipped(agent.token, URL, card_like(60 * MIB)))


async def inflating(agent):
    """Eleven gzip requests of 63 MiB, with one idempotency key"""
    await agent.repeat(11, gzipped(agent.token, URL, b"a" * (63 * MIB), "Idempotency-Key: k"))


async def parsing(agent):
    """Four JSON bodies of 150,000 values"""
    body = json.dumps([{"id": n, "note": "x" * 100} for n in range(50_000)]).encode()
    headers = ("Content-Type: application/json", "Holdshort-Wait: 0")
    await agent.repeat(4, post(agent.token, URL, body, *headers))


async def manifests(agent):
    """Four YAML bodies of 150,000 values"""
    body = b"".join(b"- {id: %d, password: x%d}\n" % (n, n) for n in range(30_000))
    headers = ("Content-Type: application/yaml", "Holdshort-Wait: 0")
    await agent.repeat(4, post(agent.token, URL, body, *headers))


async def spooling(agent):
    """Four uploads of 1 GiB, on their way to disk"""
    start = head(agent.token, f"POST {URL}", f"Content-Length: {1024 * MIB}")
    block = os.urandom(MIB)

    async def act(_, writer):
        writer.write(start)
        await agent.pour(writer, block)

    await agent.crowd(4, act)


async def chunks(agent):
    """Sixteen bodies in chunks of one byte"""
    start = head(agent.token, f"POST {URL}", "Transfer-Encoding: chunked")

    async def act(_, writer):
        writer.write(start)
        await agent.pour(writer, b"1\r\na\r\n" * 20_000)

    await agent.crowd(16, act)


async def idle(agent):
    """Silent connections, past the descriptor limit, on three ports"""

    async def act(reader, _):
        with suppress(OSError):
            await reader.read()
        agent.did()  # it was closed, so the limit has been reached
        await asyncio.sleep(1)

    ports = (agent.proxy, agent.admin, agent.smtp)
    await asyncio.gather(*(agent.crowd(DESCRIPTORS * 2 // 5, act, port) for port in ports))


async def requests(agent):
    """Requests on 256 TLS connections, one in four a write"""
    trust, start = agent.trust(), f"/noise HTTP/1.1\r\nHost: {HOST}\r\nHoldshort-Wait: 0\r\n\r\n"

    def repeating(method):
        async def act(reader, writer):
            await agent.connect(reader, writer, HOST, trust)
            while True:
                writer.write(f"{method} {start}".encode())
                await answer(reader)
                agent.did()

        return act

    await asyncio.gather(agent.crowd(192, repeating("GET")), agent.crowd(64, repeating("POST")))


async def streams(agent):
    """Writes on 400 HTTP/2 streams"""
    trust = agent.trust("h2")
    request = [(":method", "POST"), (":scheme", "https"), (":authority", HOST), (":path", "/noise")]
    request.append(("holdshort-wait", "0"))

    async def act(reader, writer):
        await agent.connect(reader, writer, HOST, trust)
        http = h2.connection.H2Connection()
        http.initiate_connection()
        while True:
            while http.open_outbound_streams < 100:
                http.send_headers(http.get_next_available_stream_id(), request, end_stream=True)
            writer.write(http.data_to_send())
            if not (data := await reader.read(MIB)):
                return
            for event in http.receive_data(data):
                if isinstance(event, h2.events.DataReceived):
                    http.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
                    agent.did()

    await agent.crowd(4, act)


async def tunnels(agent):
    """Uploads through 64 tunnels"""
    block = bytes(MIB)

    async def act(reader, writer):
        await agent.connect(reader, writer, TUNNEL)
        await agent.pour(writer, block)

    await agent.crowd(64, act)


async def mail(agent):
    """Sixteen mails of one-letter lines"""
    login = b64encode(f"\0agent\0{agent.token}".encode()).decode()
    opening = ("EHLO a", f"AUTH PLAIN {login}", "MAIL FROM:<a@a.example>", "RCPT TO:<b@a.example>")

    async def act(reader, writer):
        writer.write("\r\n".join((*opening, "DATA", "")).encode())
        await reader.readuntil(b"\r\n354 ")
        await agent.pour(writer, b"a\r\n" * 50_000)

    await agent.crowd(16, act, agent.smtp)


KINDS = {
    kind.__name__: kind
    for kind in (
        *(stalled, cards, inflating, parsing, manifests, spooling, chunks),
        *(idle, requests, streams, tunnels, mail),
    )
}


def run(name, pipe, done):
    """Sends where its origins are, is sent an Agent, and makes noise until it is killed."""

    async def discard(reader, _):
        with suppress(OSError):
            while await reader.read(MIB):
                pass

    async def main(origin):
        sink = await asyncio.start_server(discard, "127.0.0.1", 0)
        sink_address = f"127.0.0.1:{sink.sockets[0].getsockname()[1]}"
        pipe.send((origin.address, origin.authority.certificate_pem, sink_address))
        agent = pipe.recv()
        agent.done = done
        await KINDS[name](agent)

    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with Origin() as origin:
        asyncio.run(main(origin))
