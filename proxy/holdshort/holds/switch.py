"""The kill switch. It acts in memory first, so that it needs nothing else to be working."""

import asyncio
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
from holdshort.holds.kills import Kill, Scope, Source
from holdshort.holds.model import Subject
from holdshort.store.backlog import Backlog
from holdshort.store.interface import Store

# Whoever kills is waiting to hear that it acted, which does not depend on the store.
_RECORD_SECONDS = 0.2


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
    def __init__(self, store: Store, backlog: Backlog, in_force: Iterable[Kill]) -> None:
        self._store = store
        self._backlog = backlog
        self._flights: set[Flight] = set()
        self._recording: set[asyncio.Task[KillReport]] = set()
        self.in_force = tuple(in_force)
        self.pinned: set[str] = set()
        """Kills that a file holds in force, which nobody can lift until it is removed."""

    def covering(self, subject: Subject) -> Kill | None:
        return kills.first_covering(self.in_force, subject) if self.in_force else None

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
        return await self._record(*self._act(scope, actor, reason, Source.API, drill=drill))

    def trip(self, scope: Scope, actor: str, reason: str | None, source: Source) -> Kill:
        """As `kill`, for code that cannot wait for the record. It has acted on return."""
        kill, casualties = self._act(scope, actor, reason, source)
        task = asyncio.create_task(self._record(kill, casualties))
        self._recording.add(task)
        task.add_done_callback(self._recording.discard)
        return kill

    async def resume(self, kill_id: str | None, actor: str, reason: str) -> tuple[Kill, ...]:
        """Lift one kill, or all if `kill_id` is None. Raises StoreError with the store down."""
        if not reason.strip():
            raise ReasonRequired("Resuming needs a reason.")
        if kill_id in self.pinned:
            raise Conflict(f"Kill {kill_id} is held by the kill file. Remove the file to lift it.")
        liftable = (kill for kill in self.in_force if kill.id not in self.pinned)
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

    def _act(
        self, scope: Scope, actor: str, reason: str | None, source: Source, *, drill: bool = False
    ) -> tuple[Kill, tuple[Casualty, ...]]:
        kill = Kill(new_id("k"), scope, source, actor, reason, time.time(), drill)
        self.in_force += (kill,)
        casualties = tuple(self._stop_flights(kill))
        fates = Counter(casualty.fate.value for casualty in casualties)
        logs.warning("kill", kill=kill.id, scope=scope, actor=actor, reason=reason, **fates)
        return kill, casualties

    async def _record(self, kill: Kill, casualties: tuple[Casualty, ...]) -> KillReport:
        revoked = await self._backlog.rush(partial(kills.record, kill=kill), within=_RECORD_SECONDS)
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
