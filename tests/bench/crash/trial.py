"""One run: load, SIGKILLs and restarts, and then the verdict."""

import asyncio
import random
import time
from collections import Counter
from dataclasses import dataclass

import aiohttp

from tests.bench.crash.checks import faults
from tests.bench.crash.fleet import Fleet
from tests.bench.crash.ledger import Crash, Ledger, Remains
from tests.bench.crash.load import Load
from tests.bench.crash.windows import windows
from tests.support.origin import Origin

_STEPS_PER_LIFE = 24
_KILLED_WHILE_STARTING = 0.1


@dataclass(frozen=True)
class Report:
    totals: dict[str, int]
    windows: dict[str, int]
    faults: list[tuple[str, str]]


async def trial(folder, *, kills, seed, sabotage=None):
    """The seed fixes every choice, but not how the machine schedules them."""
    ledger = Ledger()
    with Origin() as origin, Fleet(folder, origin, sabotage) as fleet:
        await fleet.start()
        async with aiohttp.ClientSession() as session:
            load = Load(fleet, origin, ledger, session, seed)
            async with asyncio.TaskGroup() as group:
                actors = [group.create_task(actor) for actor in load.actors()]
                await _crash_repeatedly(fleet, load, ledger, kills, random.Random(seed))
                await load.progress(_STEPS_PER_LIFE)
                for actor in actors:
                    actor.cancel()
            holds, events = await _at_rest(fleet, load)
        load.note_broken_off_arrivals()
        remains = Remains(holds, events, fleet.chain_fault())
    return Report(_totals(ledger, remains), windows(ledger, remains), faults(ledger, remains))


async def _crash_repeatedly(fleet, load, ledger, kills, dice):
    def crash(node, *, while_starting=False):
        node.assert_alive()
        node.kill()
        ledger.crashes.append(Crash(node.born, time.time(), while_starting))
        node.start()

    while len(ledger.crashes) < kills:
        await load.progress(dice.randint(1, _STEPS_PER_LIFE))
        await asyncio.sleep(dice.expovariate(1 / 0.005))
        crash(node := dice.choice(fleet.nodes))
        await node.listening()
        if len(ledger.crashes) + 2 <= kills and dice.random() < _KILLED_WHILE_STARTING:
            # The store is opened and recovered near the end of a start.
            start_seconds = time.time() - node.born
            await load.progress(dice.randint(1, _STEPS_PER_LIFE))
            crash(node)
            await asyncio.sleep(start_seconds * dice.uniform(0.7, 1))
            crash(node, while_starting=not node.is_listening())
            await node.listening()


async def _at_rest(fleet, load):
    """The holds and the log as of one moment. Later deliveries go on without the load."""
    holds = await load.all_holds()
    while True:
        events = fleet.audit()
        before, holds = holds, await load.all_holds()
        if holds == before:
            return holds, events


def _totals(ledger, remains):
    states = Counter(hold["state"] for hold in remains.holds.values())
    sends = Counter(arrival.job for arrival in ledger.arrivals)
    return {
        "SIGKILLs": len(ledger.crashes),
        "Holds": len(remains.holds),
        "Acknowledged decisions": sum(decision.code == 200 for decision in ledger.decisions),
        "Acknowledged kills": sum(bool(kill.id) for kill in ledger.kills),
        "Requests at the origin": len(ledger.arrivals),
        "Holds left unknown": states["unknown"],
        "Calls that arrived more than once": sum(count > 1 for count in sends.values()),
        "Audit events": len(remains.events),
    }
