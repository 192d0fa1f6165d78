"""How fast a fleet kills and approves, and what it asks of its database. Run: make bench-fleet"""

import asyncio
import itertools
import math
import multiprocessing
import re
import statistics
import sys
import tempfile
import threading
import time
import timeit
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import psycopg

from holdshort.store.postgresql import lock
from tests.bench.crash.relay import Relay
from tests.bench.crash.shared import SharedFleet
from tests.support.origin import Answer, Origin
from tests.support.waiting import PATIENCE

PROXIES, FEW, KILLS, APPROVALS, CLIENTS = 20, 3, 20, 60, 12
IDLE_SECONDS, FLOOD_SECONDS, DELAY_EACH_WAY = 12, 6, 0.001
KILL_TARGET_MS, APPROVAL_TARGET_MS = 500, 50
# A PostgreSQL session may keep its counts to itself for ten seconds.
STATISTICS_LAG = 11


class Users:
    """Agents on the proxies that are up, and one person at `serve`."""

    def __init__(self, fleet, origin, session):
        self._fleet, self._session = fleet, session
        self._token = {"Authorization": f"Bearer {fleet.token()}"}
        self._numbers, self._arrivals = itertools.count(), {}
        origin.answer(None, self._note_arrival)

    async def kill(self):
        """Milliseconds until the answer that says that every proxy has confirmed."""
        began = time.monotonic()
        nodes = (await self._admin("POST", "/v1/kill", json={}))["nodes"]
        took = time.monotonic() - began
        confirmed = {node["name"] for node in nodes["confirmed"]} if nodes else set()
        if any(node.name not in confirmed for node in self._fleet.proxies):
            took = math.inf
        await self._admin("POST", "/v1/resume", json={"all": True, "reason": "All clear."})
        await asyncio.sleep(0.2)
        return 1000 * took

    async def approve_while_it_waits(self):
        """Milliseconds from asking `serve` to approve until the origin has the whole request."""
        number = next(self._numbers)
        waiting = asyncio.create_task(self._write(number, wait=PATIENCE))
        # Long enough for the fleet to have heard of this hold and gone quiet, as it would have.
        await asyncio.sleep(0.1)
        while not (holds := (await self._admin("GET", "/v1/holds?state=pending"))["holds"]):
            assert not waiting.done(), waiting.result()
        began = time.monotonic()
        await self._admin("POST", f"/v1/holds/{holds[0]['id']}/approve", json={})
        assert (await waiting).status == 200
        await asyncio.sleep(0.05)
        return 1000 * (self._arrivals[f"/orders/{number}"] - began)

    async def flood(self):
        """Holds a second that are opened, approved, retried, sent and recorded."""

        async def client():
            done = 0
            while time.monotonic() < began + FLOOD_SECONDS:
                reply = await self._write(number := next(self._numbers), wait=0)
                assert reply.headers["Holdshort-Status"] == "pending", reply
                hold = reply.headers["Holdshort-Hold"]
                await self._admin("POST", f"/v1/holds/{hold}/approve", json={})
                reply = await self._write(number, wait=PATIENCE)
                assert reply.status == 200, reply
                done += 1
            return done

        began = time.monotonic()
        done = await asyncio.gather(*(client() for _ in range(CLIENTS)))
        return sum(done) / (time.monotonic() - began)

    async def _write(self, number, wait):
        up = [node for node in self._fleet.proxies if node.is_up]
        async with self._session.post(
            f"http://shop.example.com/orders/{number}",
            json={"order": number, "note": "Two pallets for the north depot. " * 30},
            headers={"Holdshort-Wait": f"{wait:.0f}"},
            proxy=up[number % len(up)].proxy_url,
        ) as reply:
            await reply.read()
            return reply

    async def _admin(self, method, path, **options):
        url = self._fleet.admins[0].admin_url + path
        async with self._session.request(method, url, headers=self._token, **options) as reply:
            assert reply.ok, await reply.text()
            return await reply.json()

    def _note_arrival(self, request):
        self._arrivals[request.path] = time.monotonic()
        return Answer()


@dataclass(frozen=True)
class Usage:
    """What the database has used so far. The CPU is that of its living processes, on Linux."""

    seconds: float
    cpu_ms: float
    transactions: int
    wal: int
    size: int

    @classmethod
    def of(cls, database):
        sql = """SELECT xact_commit + xact_rollback, pg_current_wal_lsn() - '0/0',
                 pg_database_size(datname) FROM pg_stat_database WHERE datname = 'postgres'"""
        counts = map(int, database.query(sql).split("|"))
        return cls(time.monotonic(), sum(map(_cpu_ms, _processes(database))), *counts)

    def since(self, earlier):
        return Usage(
            *(now - then for now, then in zip(*map(_values, (self, earlier)), strict=True))
        )


def _values(usage):
    return vars(usage).values()


def _processes(database):
    pid = database.process.pid
    return [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def _cpu_ms(pid):
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e6
    return 0


def _private_mib(pid):
    with suppress(OSError):
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        return sum(int(line.split()[1]) for line in lines if line.startswith("Private_")) / 1024
    return 0


class DelayedLink:
    """A relay in a process of its own, so that it never waits for this one's interpreter."""

    def __init__(self, port):
        spawn = multiprocessing.get_context("forkserver")
        ours, theirs = spawn.Pipe()
        self._process = spawn.Process(target=_relay, args=(port, theirs), daemon=True)
        self._process.start()
        self.port = ours.recv()

    def close(self):
        self._process.kill()


def _relay(port, pipe):
    pipe.send(Relay(port, DELAY_EACH_WAY).port)
    threading.Event().wait()


def round_trip_ms(database, port):
    with psycopg.connect(database.url, port=port, sslmode="disable", autocommit=True) as link:
        return 1000 * statistics.median(
            timeit.repeat(lambda: link.execute("SELECT 1"), number=1, repeat=100)
        )


@asynccontextmanager
async def fleet_of(size, link=None):
    """With `serve` and a few of its proxies up."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Origin() as origin,
        SharedFleet(Path(folder), origin, size=size, link=link, flags=()) as fleet,
    ):
        await fleet.start(fleet.admins + fleet.proxies[:FEW])
        async with aiohttp.ClientSession() as session:
            yield fleet, Users(fleet, origin, session)


async def measured(database, work):
    before = Usage.of(database)
    result = await work
    return result, Usage.of(database).since(before)


async def repeat(action, times):
    return [await action() for _ in range(times)]


def row(name, value):
    print(f"{name:<66}{value:>10}", flush=True)


def spread(name, times):
    row(f"{name}, ms: median", f"{statistics.median(times):.0f}")
    row(f"{name}, ms: worst of {len(times)}", f"{max(times):.0f}")


async def flood(fleet, users, port):
    trip = round_trip_ms(fleet.database, port)
    row(f"Holds a second, {FEW} proxies, {trip:.1f} ms round trip", f"{await users.flood():.0f}")


async def turns(database, users, holds=10):
    """From the server's own log, so this one does not depend on the machine."""
    database.query("ALTER SYSTEM SET log_statement = 'all'")
    database.query("SELECT pg_reload_conf()")
    seen = len(database.log())
    await repeat(users.approve_while_it_waits, holds)
    logged = re.findall(r"\[(\d+)\] LOG:  (?:statement|execute).*?: (.*)", database.log()[seen:])
    database.query("ALTER SYSTEM RESET log_statement")
    database.query("SELECT pg_reload_conf()")
    holders, trips = set(), 0
    for session, statement in logged:
        if lock.TAKE in statement:
            holders.add(session)
        trips += session in holders
        if statement.endswith("COMMIT"):
            holders.discard(session)
    taken = sum(lock.TAKE in statement for _, statement in logged)
    row("Each hold: turns at the fleet-wide lock", f"{taken / holds:.0f}")
    row("Each hold: round trips within those turns", f"{trips / holds:.0f}")


async def idle(fleet):
    database, nodes = fleet.database, len(fleet.nodes)
    await asyncio.sleep(STATISTICS_LAG)
    _, used = await measured(database, asyncio.sleep(IDLE_SECONDS))
    sql = "SELECT pid FROM pg_stat_activity WHERE client_port > 0 AND pid <> pg_backend_pid()"
    backends = database.query(sql).split()
    row("Each idle node: connections", f"{len(backends) / nodes:.1f}")
    row("Each idle node: database memory, MiB", f"{sum(map(_private_mib, backends)) / nodes:.1f}")
    row("Each idle node: transactions a second", f"{used.transactions / used.seconds / nodes:.1f}")
    row("Each idle node: database CPU, ms a second", f"{used.cpu_ms / used.seconds / nodes:.2f}")
    row("Each idle node: WAL, bytes a second", f"{used.wal / used.seconds / nodes:.0f}")
    return used.cpu_ms / used.seconds / nodes


async def main():
    async with fleet_of(PROXIES) as (fleet, users):
        database, start = fleet.database, Usage.of(fleet.database)
        await flood(fleet, users, database.port)
        _, few = await measured(database, repeat(users.approve_while_it_waits, APPROVALS))
        holds, used = int(database.query("SELECT count(*) FROM holds")), Usage.of(database)
        row("Each hold with a 1 KB body: bytes stored", f"{used.since(start).size / holds:.0f}")
        row("Each hold with a 1 KB body: bytes of WAL", f"{used.since(start).wal / holds:.0f}")
        await turns(database, users)

        for pair in itertools.batched(fleet.proxies[FEW:], 2):
            await fleet.start(pair)
        await repeat(users.approve_while_it_waits, PROXIES)
        idle_cpu = await idle(fleet)
        approvals, many = await measured(database, repeat(users.approve_while_it_waits, APPROVALS))
        for proxies, used in ((FEW, few), (PROXIES, many)):
            cpu = (used.cpu_ms - idle_cpu * (proxies + 1) * used.seconds) / APPROVALS
            row(f"Each hold, {proxies} proxies: database CPU over idle, ms", f"{cpu:.1f}")
        spread(f"Approval to origin, {PROXIES} proxies", approvals)
        spread(f"Kill confirmed by all {PROXIES}", kills := await repeat(users.kill, KILLS))
    async with fleet_of(FEW, DelayedLink) as (fleet, users):
        await flood(fleet, users, fleet.proxies[0].link.port)
    if max(kills) > KILL_TARGET_MS or statistics.median(approvals) > APPROVAL_TARGET_MS:
        return (
            f"Missed: every kill in {KILL_TARGET_MS} ms, median approval in {APPROVAL_TARGET_MS}."
        )
    return None


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
