"""Lets a kill reach a large body that is still arriving, and so has no verdict yet."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from holdshort.actions.request import Request
from holdshort.gate import messages
from holdshort.gate.node import Node
from holdshort.gate.refusal import Refusal
from holdshort.holds.kills import Kill
from holdshort.holds.model import Subject
from holdshort.holds.switch import Fate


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
