from collections.abc import Callable
from dataclasses import dataclass

from holdshort.base.keys import Keys
from holdshort.holds.switch import KillSwitch
from holdshort.policy.policy import Policy
from holdshort.store.backlog import Backlog
from holdshort.store.interface import Store


@dataclass(frozen=True, slots=True)
class Node:
    """One running proxy: what every request through it shares."""

    id: str
    store: Store
    backlog: Backlog
    switch: KillSwitch
    keys: Keys
    policy: Callable[[], Policy]
