"""The ways to kill that need no admin API."""

import asyncio
import signal
from pathlib import Path

from holdshort.audit.feed import Feed
from holdshort.gate.journal import Journal
from holdshort.gate.kill_file import KillFile
from holdshort.gate.node import Node
from holdshort.gate.tripwires import Tripwires
from holdshort.holds.kills import Scope, Source
from holdshort.holds.switch import KillSwitch


def arm(node: Node, journal: Journal, feed: Feed, kill_file: Path | None) -> KillFile | None:
    """Returns the kill file's watch, if any, which has had its first look and must now be run."""
    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, _on_signal, node.switch)
    tripwires = Tripwires(node)
    feed.subscribe(tripwires.notice)
    feed.subscribe(tripwires.forgive)
    journal.observers.append(tripwires.observe)
    if kill_file is None:
        return None
    watch = KillFile(kill_file, node.switch, lambda name: node.policy().knows_rule(name))
    watch.look()
    return watch


def _on_signal(switch: KillSwitch) -> None:
    if not any(kill.source is Source.SIGNAL for kill in switch.in_force):
        switch.trip(Scope(), "SIGUSR1", None, Source.SIGNAL)
