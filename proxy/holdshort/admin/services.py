from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from holdshort.audit.feed import Feed
from holdshort.holds.switch import KillSwitch
from holdshort.store.interface import Store


class PolicyFacts(Protocol):
    @property
    def version(self) -> str: ...

    def knows_rule(self, name: str) -> bool: ...


@dataclass(frozen=True, slots=True)
class Services:
    """What the admin API needs from the rest of the process."""

    store: Store
    switch: KillSwitch
    feed: Feed
    policy: Callable[[], PolicyFacts]
    is_listening: Callable[[], bool]
    request_counts: Mapping[tuple[str, str], int]
    """Live, by verdict and effect."""
    policy_error: Callable[[], str | None] = lambda: None
    """Why the policy's files were rejected, while they are."""
    shadow: bool = False
