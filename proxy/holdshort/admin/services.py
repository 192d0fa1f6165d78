import ssl
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from aiohttp import web

from holdshort.audit.feed import Feed
from holdshort.core.kills.switch import KillSwitch
from holdshort.features.fleet.membership import Membership
from holdshort.features.fleet.nodes import Member, NodeRole
from holdshort.net.upstream import DIRECT, Upstream
from holdshort.policy.policy import Policy
from holdshort.store.interface import Store


class ChannelFigures(Protocol):
    @property
    def queued(self) -> int: ...

    @property
    def oldest_seconds(self) -> float: ...

    @property
    def outcomes(self) -> Mapping[str, int]: ...


class NotificationService(Protocol):
    @property
    def channels(self) -> Mapping[str, ChannelFigures]: ...

    async def answer_slack(self, headers: Mapping[str, str], body: bytes) -> web.Response:
        """Raises web.HTTPError."""


@dataclass(frozen=True, slots=True)
class Services:
    """What the admin API needs from the rest of the process."""

    store: Store
    switch: KillSwitch
    feed: Feed
    policy: Callable[[], Policy]
    is_listening: Callable[[], bool]
    request_counts: Mapping[tuple[str, str], int]
    """Running counts of requests, by verdict and effect."""
    policy_error: Callable[[], str | None] = lambda: None
    """Why the policy's files were rejected, or None if they loaded."""
    audit_calls: Callable[[], Awaitable[None]] | None = None
    """Puts this process's latest call counts in the store and the log."""
    measuring: list[object] = field(default_factory=list)
    """The measurements of vigilance that are under way."""
    public_url: str = ""
    """Where people reach the inbox."""
    tls: Callable[[], ssl.SSLContext] = ssl.create_default_context
    """For calls to the company's provider."""
    upstream: Upstream = DIRECT
    membership: Membership | None = None
    shadow: bool = False
    is_signing_refused: Callable[[], bool] = lambda: False
    notifications: NotificationService | None = None
    evaluation_counts: Mapping[str, int] = field(default_factory=dict)
    """Running counts of the evaluator's results, by outcome."""
    plant_canary: Callable[[str], Awaitable[str]] | None = None
    """Takes the name of the person who asks, and returns the new hold's id."""

    @property
    def has_proxy(self) -> bool:
        return self.membership is None or self.membership.identity.role is NodeRole.PROXY

    def alone(self) -> list[Member]:
        """This node, if the store is SQLite, which lists no nodes. Otherwise empty."""
        if self.membership is None or self.store.is_shared:
            return []
        return [self.membership.alone(self.policy().version)]
