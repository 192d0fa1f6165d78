"""Lets a kill end the slow work on a request that is not yet waiting or leaving.

Such a request may still prove to be a read, or the retry of a write that has left, and must then
hear so. A quick one is therefore left to find out. One that takes a second is ended.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakKeyDictionary

from holdshort.gate import messages
from holdshort.gate.ports import Caller
from holdshort.holds import kills
from holdshort.holds.kills import Kill, Level
from holdshort.holds.model import Subject
from holdshort.holds.switch import KillSwitch
from holdshort.policy.verdict import Verdict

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
