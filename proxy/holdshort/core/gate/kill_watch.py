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

_CHECK_SECONDS = 1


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
        switch, loop = self._switch, asyncio.get_running_loop()
        earlier = self._in_force_at_start.setdefault(caller, switch.in_force)
        kill: Kill | None = None
        timer: asyncio.TimerHandle

        def covering() -> Kill | None:
            if verdict:
                return switch.covering(Subject(caller.agent, host, verdict.rule, verdict.is_read))
            # Or no read with a large body could pass for as long as writes are stopped.
            heeded = (k for k in switch.in_force if k not in earlier or k.scope.level is Level.ALL)
            return kills.first_covering(heeded, Subject(caller.agent, host, rule=""))

        def check() -> None:
            nonlocal kill, timer
            if kill := covering():
                timeout.reschedule(0)
            else:
                timer = loop.call_later(_CHECK_SECONDS, check)

        timer = loop.call_later(_CHECK_SECONDS, check)
        try:
            async with asyncio.timeout(None) as timeout:
                yield
        except TimeoutError:
            if kill is None:
                raise
            raise Killed(kill) from None
        finally:
            timer.cancel()


class Arrival:
    hold_id = None

    def __init__(self, node: Node, agent: str, host: str) -> None:
        self._node = node
        self.subject = Subject(agent, host, rule="")
        self._kill: Kill | None = None
        self._timeout = asyncio.timeout(None)

    async def unless_killed[T](self, receive: Callable[[], Awaitable[T]]) -> T | Refusal:
        switch = self._node.switch
        if kill := switch.covering(self.subject):
            return messages.killed(kill)
        switch.track(self)
        try:
            async with self._timeout:
                return await receive()
        except TimeoutError:
            if self._kill is None:
                raise
            return messages.killed(self._kill)
        finally:
            switch.untrack(self)

    async def learn_rule(self, so_far: Request) -> None:
        """From the start of the body, so that a kill of one rule reaches it too."""
        node = self._node
        verdict = await node.judge(node.policy(), so_far, self.subject.agent)
        self.subject = replace(self.subject, rule=verdict.rule)
        if kill := node.switch.covering(self.subject):
            self.stop(kill)

    def stop(self, kill: Kill) -> Fate:
        if self._kill is None:
            self._kill = kill
            self._timeout.reschedule(0)
        return Fate.STOPPED
