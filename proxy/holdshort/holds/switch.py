"""The kill switch. It acts in memory first, so that it needs nothing else to be working."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Protocol

from holdshort.base import logs
from holdshort.base.ids import new_id
from holdshort.base.text import clip
from holdshort.holds import kills
from holdshort.holds.errors import Conflict, NotFound, ReasonRequired
from holdshort.holds.kills import LEASE_OVER, Kill, Scope, Source
from holdshort.holds.model import Subject
from holdshort.store.backlog import Backlog
from holdshort.store.interface import Store

# Whoever kills is waiting to hear that it acted, which does not depend on the store.
_RECORD_SECONDS = 0.2
# In a fleet it does: only the store can carry it to the other nodes.
_FLEET_RECORD_SECONDS = 3

uptime = partial(time.clock_gettime, getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))
"""A clock that nobody sets, and that runs on while the machine is suspended."""


class Fate(StrEnum):
    """What a kill found when it reached something under way."""

    STOPPED = "stopped"
    """None of it had left, and none will."""
    CUT = "cut"
    """It was partly through, and has been cut."""
    LEFT = "left"
    """It had already left."""


class Flight(Protocol):
    """Anything under way that a kill must reach: a waiting client, a send, a stream."""

    @property
    def subject(self) -> Subject: ...

    @property
    def hold_id(self) -> str | None: ...

    def stop(self, kill: Kill) -> Fate:
        """Must have taken effect when it returns."""


@dataclass(frozen=True, slots=True)
class Casualty:
    subject: Subject
    hold_id: str | None
    fate: Fate


@dataclass(frozen=True, slots=True)
class KillReport:
    kill: Kill
    casualties: tuple[Casualty, ...]
    revoked: tuple[str, ...]
    recorded: bool
    """False if the store is down or slow: the kill acts, but until it lands a crash loses it."""


class KillSwitch:
    def __init__(
        self, store: Store, backlog: Backlog, in_force: Iterable[Kill], node: str | None = None
    ) -> None:
        """`node` is this one's id, in a fleet."""
        self._node = node
        self._store = store
        self._backlog = backlog
        self._flights: set[Flight] = set()
        self._recording: set[asyncio.Task[KillReport]] = set()
        self.in_force = tuple(in_force)
        self.pinned: set[str] = set()
        """Kills that a file holds in force, which nobody can lift until it is removed."""
        self.overruled: set[str] = set()
        """Pinned kills that were lifted in the store while this node was given up for lost."""
        self.unrecorded: set[str] = set()
        """Kills given here that the store is not known to have."""
        self.leased_until = math.inf
        self._is_fenced = False
        self._met: dict[str, tuple[Casualty, ...]] = {}
        self._adopted: set[str] = set()

    def covering(self, subject: Subject) -> Kill | None:
        kill = kills.first_covering(self.in_force, subject) if self.in_force else None
        return kill or self.lapsed

    @property
    def lapsed(self) -> Kill | None:
        """Read from the clock, because a process that was frozen has run no timer."""
        return LEASE_OVER if uptime() >= self.leased_until else None

    def fence(self) -> None:
        """Stop everything, until `renew`."""
        self.leased_until = 0
        fates = Counter(casualty.fate.value for casualty in self._stop_flights(LEASE_OVER))
        if not self._is_fenced:
            self._is_fenced = True
            logs.warning("lease.ended", node=self._node, **fates)

    def renew(self, until: float) -> None:
        self.leased_until = until
        if self._is_fenced and not self.lapsed:
            self._is_fenced = False
            logs.warning("lease.regained", node=self._node)

    def adopt(self, kill: Kill) -> tuple[Casualty, ...] | None:
        """Obey a kill that the store has. Returns what it met here, the first time."""
        if kill.id in self._adopted:
            return None
        self._adopted.add(kill.id)
        self.unrecorded.discard(kill.id)
        if kill.id in self._met:
            return self._met.pop(kill.id)
        return () if any(each.id == kill.id for each in self.in_force) else self._enforce(kill)

    def forget(self, kill_id: str) -> None:
        """For a kill that the store shows as lifted."""
        self._adopted.add(kill_id)
        if kill_id in self.pinned:
            self.overruled.add(kill_id)
        else:
            self.in_force = tuple(kill for kill in self.in_force if kill.id != kill_id)

    @property
    def flights(self) -> Collection[Flight]:
        return self._flights

    def track(self, flight: Flight) -> None:
        self._flights.add(flight)

    def untrack(self, flight: Flight) -> None:
        self._flights.discard(flight)

    async def kill(
        self, scope: Scope, actor: str, reason: str | None = None, *, drill: bool = False
    ) -> KillReport:
        kill = Kill(new_id("k"), scope, Source.API, actor, reason, time.time(), drill)
        return await self._record(kill, self._act(kill))

    def trip(
        self,
        scope: Scope,
        actor: str,
        reason: str | None,
        source: Source,
        kill_id: str | None = None,
    ) -> Kill:
        """As `kill`, for code that cannot wait for the record. It has acted on return.

        Nodes that give the same `kill_id` make one kill between them.
        """
        holder = self._node if source is Source.FILE else None
        kill = Kill(kill_id or new_id("k"), scope, source, actor, reason, time.time(), node=holder)
        if kill.id in self._adopted:
            return kill
        task = asyncio.create_task(self._record(kill, self._act(kill)))
        self._recording.add(task)
        task.add_done_callback(self._recording.discard)
        return kill

    async def resume(self, kill_id: str | None, actor: str, reason: str) -> tuple[Kill, ...]:
        """Lift one kill, or all if `kill_id` is None. Raises StoreError with the store down."""
        if not reason.strip():
            raise ReasonRequired("Resuming needs a reason.")
        standing, pinned = self.in_force, self.pinned
        if self._store.is_shared:
            own = {kill.id for kill in standing if kill.node == self._node}
            pinned = pinned | (await self._store.read(kills.pinned) - own)
        if kill_id in pinned:
            raise Conflict(f"Kill {kill_id} is held by the kill file. Remove the file to lift it.")
        liftable = (kill for kill in standing if kill.id not in pinned)
        lifted = tuple(kill for kill in liftable if kill_id in (None, kill.id))
        if kill_id is not None and not lifted:
            raise NotFound(f'No kill "{clip(kill_id, 40)}" is in force.')
        # A kill that is still owed must revoke its approvals before it is lifted.
        if self._recording:
            await asyncio.wait(self._recording)
        await self._backlog.flush()
        lift = partial(kills.lift, kills=lifted, actor=actor, reason=reason)
        await self._store.write(lift, urgent=True)
        self.in_force = tuple(kill for kill in self.in_force if kill not in lifted)
        for kill in lifted:
            logs.warning("resume", kill=kill.id, actor=actor, reason=reason)
        return lifted

    async def leave_to_a_person(self, kill_id: str) -> None:
        """In place of `resume`, for a kill file on a node whose role may not resume."""
        if self._recording:
            await asyncio.wait(self._recording)
        await self._backlog.flush()
        await self._store.write(partial(kills.unpin, kill_id=kill_id))
        logs.warning("kill.left_in_force", kill=kill_id, message="Lift it with `holdshort resume`.")

    def after_restore(self, sources: Collection[Source]) -> None:
        """Record again the kills of these sources, and take every stored kill as news.

        A lifted one may be back in force, and one that is recorded again must be confirmed again.
        """
        self._adopted.clear()
        for kill in self.in_force:
            if kill.source in sources:
                self._backlog.post(partial(kills.record, kill=kill))

    def _act(self, kill: Kill) -> tuple[Casualty, ...]:
        self.unrecorded.add(kill.id)
        self._met[kill.id] = self._enforce(kill)
        return self._met[kill.id]

    def _enforce(self, kill: Kill) -> tuple[Casualty, ...]:
        self.in_force += (kill,)
        casualties = tuple(self._stop_flights(kill))
        fates = Counter(casualty.fate.value for casualty in casualties)
        order = {"scope": kill.scope, "actor": kill.actor, "reason": kill.reason}
        logs.warning("kill", kill=kill.id, **order, **fates)
        return casualties

    async def _record(self, kill: Kill, casualties: tuple[Casualty, ...]) -> KillReport:
        within = _FLEET_RECORD_SECONDS if self._store.is_shared else _RECORD_SECONDS
        revoked = await self._backlog.rush(partial(kills.record, kill=kill), within=within)
        if revoked is not None:
            self.unrecorded.discard(kill.id)
        return KillReport(kill, casualties, tuple(revoked or ()), recorded=revoked is not None)

    def _stop_flights(self, kill: Kill) -> Iterable[Casualty]:
        for flight in list(self._flights):
            if kill.scope.covers(flight.subject):
                try:
                    fate = flight.stop(kill)
                except Exception as error:
                    logs.fault("kill_missed", error, hold=flight.hold_id)
                    fate = Fate.LEFT
                yield Casualty(flight.subject, flight.hold_id, fate)
