"""Sets up the kills by SIGUSR1 and by tripwire."""

import asyncio
import signal
from collections.abc import Callable

from holdshort.audit.feed import Feed
from holdshort.core.gate.verdict_log import VerdictLog
from holdshort.core.kills.kills import KillScope, KillSource
from holdshort.core.kills.switch import KillSwitch
from holdshort.core.node import Node
from holdshort.features.kill_triggers.tripwires import Tripwires


def arm(node: Node, log: VerdictLog, feed: Feed, serves: Callable[[str], bool]) -> Tripwires:
    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, _on_signal, node.switch)
    tripwires = Tripwires(node, serves=serves)
    feed.subscribe(tripwires.notice)
    feed.subscribe(tripwires.reset_on_lift)
    log.observers.append(tripwires.observe)
    return tripwires


def _on_signal(switch: KillSwitch) -> None:
    if not any(kill.source is KillSource.SIGNAL for kill in switch.in_force):
        switch.trip(KillScope(), "SIGUSR1", None, KillSource.SIGNAL)
