"""10,000 open holds, 2,000 of them with a client waiting, on top of a million that have ended."""

import asyncio
import json
import resource
import sys
import time
from contextlib import AsyncExitStack
from statistics import median

import uvloop

from tests.bench.figures import CannotMeasure, Row, spread, table
from tests.bench.peers import reads
from tests.bench.peers.nginx import READ_HOST
from tests.bench.peers.routes import Route, field
from tests.bench.scale import history
from tests.bench.scale.process import cold_product, cpu_seconds, megabytes

OPEN, WAITING, AT_ONCE = 10_000, 2_000, 20
LISTINGS = 9
HOST = "shop.example.com"

_POLICY = f"limits: {{holds_per_agent: {OPEN}}}"
_QUEUE = "/v1/holds?state=pending"
_QUEUES = (_QUEUE, f"{_QUEUE}&order=oldest", f"{_QUEUE}&agent=agent", f"{_QUEUE}&tier=2")
_OTHERS = (f"{_QUEUE}&limit=500", "/v1/holds", "/v1/holds?host=none.example.com", "/v1/status")


def crowded():
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most < WAITING + 500:
        raise CannotMeasure(f"a process may open only {most} files.")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with field() as on:
        busy, quiet = (
            cold_product(on.folder(), on.origin, "--agent", "agent", policy=_POLICY, wait="10m")
            for _ in range(2)
        )
        history.make(busy.data_dir)
        with busy, quiet, asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
            clients = AsyncExitStack()
            try:
                runner.run(_crowd(busy, clients))
                history.copy_pending(busy.data_dir, OPEN // WAITING - 1)
                speeds = _read_speeds(busy, quiet)
                listings = {path: _listings(busy, path) for path in (*_QUEUES, *_OTHERS)}
                _check(busy)
                memory = megabytes(busy, "VmHWM")
            finally:
                runner.run(clients.aclose())
    lines = [(f"`{path}`", spread(times, "ms")) for path, times in listings.items()]
    print(table(("Admin API", "Answered in"), lines), end="\n\n", file=sys.stderr)
    slowest = max((listings[path] for path in _QUEUES), key=median)
    yield Row(
        "10,000 open holds, 2,000 with a client waiting, a million in history",
        "Under 300 MB",
        f"{memory:.0f} MB at the peak",
        memory < 300,
    )
    yield Row(
        "Reads meanwhile",
        "Within 10% of their idle speed",
        f"{spread(speeds, 'times', 2)} an idle proxy's requests per CPU second",
        median(speeds) >= 0.9,
    )
    yield Row(
        "A page of that queue, 100 holds",
        "Within 50 ms",
        f"{spread(slowest, 'ms')} by the slowest of {len(_QUEUES)} filters",
        median(slowest) < 50,
    )


async def _crowd(product, clients):
    """Each client has a TLS connection of its own, and a request of 1 KB."""
    numbers, trust, before = iter(range(WAITING)), product.trust(), cpu_seconds(product)

    async def arrive():
        for number in numbers:
            reader, writer = await asyncio.open_connection(*product.proxy_address.split(":"))
            clients.callback(writer.transport.abort)
            writer.write(f"CONNECT {HOST}:443 HTTP/1.1\r\nHost: {HOST}:443\r\n\r\n".encode())
            await reader.readuntil(b"\r\n\r\n")
            await writer.start_tls(trust, server_hostname=HOST)
            writer.write(_order(number))

    async with asyncio.timeout(300):
        await asyncio.gather(*(arrive() for _ in range(AT_ONCE)))
        while _pending(product) < WAITING:  # noqa: ASYNC110 (another process, which sends no word)
            await asyncio.sleep(0.2)
    cost = (cpu_seconds(product) - before) / WAITING * 1000
    print(f"A handshake and a new hold took {cost:.1f} ms of CPU.", file=sys.stderr)


def _pending(product):
    return product.admin.get("/v1/status").json()["holds"]["pending"]


def _order(number):
    body = json.dumps({"order": number, "amount": number * 7, "note": "." * 950})
    return (
        f"POST /orders/{number} HTTP/1.1\r\nHost: {HOST}\r\nAuthorization: Bearer bench-token\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ).encode()


def _route(product, name):
    port = int(product.proxy_address.rpartition(":")[2])
    return Route(name, READ_HOST, 443, product.ca_file, port, product.process.pid)


def _read_speeds(busy, quiet):
    cpu = reads.compare([_route(busy, "Crowded"), _route(quiet, "Idle")])
    return [idle / crowded for crowded, idle in zip(cpu["Crowded"], cpu["Idle"], strict=True)]


def _listings(product, path):
    times = []
    for _ in range(LISTINGS):
        began = time.perf_counter()
        product.admin.request("GET", path).raise_for_status()
        times.append((time.perf_counter() - began) * 1000)
    return times


def _check(product):
    """The figures count only if the clients were still there."""
    waiting, page = 0, {"state": "pending", "limit": 500}
    for _ in range(OPEN // 500):
        listed = product.admin.get("/v1/holds", **page).json()
        waiting += sum(hold["waiting"] for hold in listed["holds"])
        page["cursor"] = listed["next"]
    if (counts := (_pending(product), waiting)) != (OPEN, WAITING):
        raise CannotMeasure("it ended with {} open holds and {} clients waiting".format(*counts))
