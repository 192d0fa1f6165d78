"""Killing with no admin API: by a signal, and by tripwires."""

import asyncio
import signal
from collections.abc import Callable

from holdshort.audit.feed import Feed
from holdshort.gate.journal import Journal
from holdshort.gate.node import Node
from holdshort.gate.tripwires import Tripwires
from holdshort.holds.kills import Scope, Source
from holdshort.holds.switch import KillSwitch


def arm(node: Node, journal: Journal, feed: Feed, serves: Callable[[str], bool]) -> Tripwires:
    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, _on_signal, node.switch)
    tripwires = Tripwires(node, serves=serves)
    feed.subscribe(tripwires.notice)
    feed.subscribe(tripwires.forgive)
    journal.observers.append(tripwires.observe)
    return tripwires


def _on_signal(switch: KillSwitch) -> None:
    if not any(kill.source is Source.SIGNAL for kill in switch.in_force):
        switch.trip(Scope(), "SIGUSR1", None, Source.SIGNAL)
