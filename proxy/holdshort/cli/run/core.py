"""What every node has, whether it is a proxy, an admin API or both."""

import asyncio
import signal
from collections.abc import Coroutine
from dataclasses import dataclass
from functools import partial
from typing import Self

from holdshort.audit import chain
from holdshort.audit.feed import Feed
from holdshort.base import logs
from holdshort.gate.membership import Membership
from holdshort.gate.reloading import LivePolicy
from holdshort.gate.stewardship import Steward
from holdshort.holds import canaries, kills, upkeep
from holdshort.holds.nodes import Identity
from holdshort.holds.switch import KillSwitch
from holdshort.policy.policy import Policy
from holdshort.store.backlog import Backlog
from holdshort.store.interface import Store

type Chore = Coroutine[None, None, None]


@dataclass(frozen=True)
class Core:
    id: str
    store: Store
    backlog: Backlog
    feed: Feed
    switch: KillSwitch
    policy: LivePolicy
    membership: Membership
    stopping: asyncio.Event

    @classmethod
    async def start(cls, identity: Identity, store: Store, first_policy: Policy) -> Self:
        """On return it has every kill in force, and every later one will wait for its word."""
        loop, stopping = asyncio.get_running_loop(), asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, stopping.set)
        feed = Feed(store, after=(await store.read(chain.head))[0], read=canaries.marked_events)
        backlog, in_fleet = Backlog(store), identity.id if store.is_shared else None
        switch = KillSwitch(store, backlog, await store.read(kills.in_force), in_fleet)
        membership = Membership(identity, store, switch)
        if in_fleet:
            await membership.join()
        else:
            # On a full disk this waits for room, and reads are served meanwhile.
            await backlog.write(partial(upkeep.recover, node=identity.id))
        policy = LivePolicy(first_policy, backlog, in_fleet)
        loop.add_signal_handler(signal.SIGHUP, policy.ask)
        await policy.audit_start(store)
        core = cls(identity.id, store, backlog, feed, switch, policy, membership, stopping)
        feed.subscribe(membership.notice)
        feed.subscribe(core._log_change)
        return core

    def chores(self) -> list[Chore]:
        chores = [self.feed.run(), self.policy.run(), self.membership.run()]
        if self.store.is_shared:
            chores.append(Steward(self.store, self.backlog, self.membership, self.policy).run())
        return chores

    def is_listening(self) -> bool:
        return not self.stopping.is_set()

    def _log_change(self, event: chain.Event) -> None:
        type_ = event["type"]
        if type_.startswith("hold.") and type_ != "hold.opened" and self.membership.is_steward:
            logs.info(type_, **{name: event[name] for name in ("hold", "agent", "actor")})
