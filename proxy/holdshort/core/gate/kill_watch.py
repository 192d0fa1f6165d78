"""Lets a kill end the slow work on a request that is not yet waiting or leaving.

Such a request may still prove to be a read, or the retry of a write that has left, and must then
hear so. A quick one is therefore left to find out. One that takes a second is ended.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from weakref import WeakKeyDictionary

from holdshort.core.gate import messages
from holdshort.core.gate.listener import Caller
from holdshort.core.gate.refusal import Refusal
from holdshort.core.holds.model import Subject
from holdshort.core.kills import kills
from holdshort.core.kills.kills import Kill, Level
from holdshort.core.kills.switch import Fate, KillSwitch
from holdshort.core.node import Node
from holdshort.policy.verdict import Verdict
from holdshort.request.http import Request

_SLOW_SECONDS = 1


class Killed(Exception):
    def __init__(self, kill: Kill) -> None:
        super().__init__(kill.id)
        self.refusal = messages.killed(kill)


class KillWatch:
    def __init__(self, switch: KillSwitch) -> None:
        self._switch = switch
        self._in_force_at_start: WeakKeyDictionary[Caller, tuple[Kill, ...]] = WeakKeyDictionary()

    @asynccontextmanager
    async def over(
        self, caller: Caller, host: str, verdict: Verdict | None = None
    ) -> AsyncIterator[None]:
        """Cancels the block and raises Killed. So the block must change nothing that lasts."""
        switch = self._switch
        earlier = self._in_force_at_start.setdefault(caller, switch.in_force)
        rule, is_read = (verdict.rule, verdict.is_read) if verdict else ("", False)
        work = _Cancellable(Subject(caller.agent, host, rule, is_read))

        def become_slow() -> None:
            # With no verdict it may be a read, which an earlier kill of writes must let pass.
            heeded = (
                kill
                for kill in switch.in_force
                if verdict or kill not in earlier or kill.scope.level is Level.ALL
            )
            if kill := kills.first_covering(heeded, work.subject) or (verdict and switch.lapsed):
                work.stop(kill)
            switch.track(work)

        timer = asyncio.get_running_loop().call_later(_SLOW_SECONDS, become_slow)
        try:
            async with work.cancellable():
                yield
        finally:
            timer.cancel()
            switch.untrack(work)


class _Cancellable:
    hold_id = None

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._kill: Kill | None = None
        self._timeout = asyncio.timeout(None)

    @asynccontextmanager
    async def cancellable(self) -> AsyncIterator[None]:
        try:
            async with self._timeout:
                yield
        except TimeoutError:
            if self._kill is None:
                raise
            raise Killed(self._kill) from None

    def stop(self, kill: Kill) -> Fate:
        if self._kill is None:
            self._kill = kill
            self._timeout.reschedule(0)
        return Fate.STOPPED


class Arrival(_Cancellable):
    """A body that is too large to read, while it arrives. Any kill of its agent ends it at once."""

    def __init__(self, node: Node, agent: str, host: str) -> None:
        super().__init__(Subject(agent, host, rule=""))
        self._node = node

    async def unless_killed[T](self, receive: Callable[[], Awaitable[T]]) -> T | Refusal:
        switch = self._node.switch
        if kill := switch.covering(self.subject):
            return messages.killed(kill)
        switch.track(self)
        try:
            async with self.cancellable():
                return await receive()
        except Killed as killed:
            return killed.refusal
        finally:
            switch.untrack(self)

    async def learn_rule(self, so_far: Request) -> None:
        """From the start of the body, so that a kill of one rule reaches it too."""
        node = self._node
        verdict = await node.judge(node.policy(), so_far, self.subject.agent)
        self.subject = replace(self.subject, rule=verdict.rule)
        if kill := node.switch.covering(self.subject):
            self.stop(kill)
