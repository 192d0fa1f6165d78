"""What one mail client's connection is charged to its agent: a descriptor, memory and CPU."""

import asyncio
from typing import Any

from holdshort.base.pacing import LONG_STEP_SECONDS
from holdshort.base.shares import Shares, current_agent
from holdshort.net.descriptors import Slot, Use
from holdshort.net.turns import turn, turns_of

# aiosmtpd keeps each line as an object, so bytes alone do not bound its memory.
_BYTES_PER_LINE = 96
# They take about LONG_STEP_SECONDS.
_LINES_PER_TURN = 1000


class Usage:
    def __init__(self, slot: Slot, memory: Shares) -> None:
        self._slot, self._memory = slot, memory
        self._weight = 0
        self.lines = 0
        """Of what has arrived and is not yet answered."""

    @property
    def agent(self) -> str:
        return self._slot.agent

    def belongs_to(self, agent: str) -> None:
        self.rest()
        self._slot.mark(Use.IDLE, agent)
        current_agent.set(agent)

    def take(self, data: bytes) -> bool:
        """Whether the agent has room for what has arrived."""
        lines = data.count(b"\n")
        weight = len(data) + _BYTES_PER_LINE * lines
        if not self._memory.take(self.agent, weight):
            return False
        self._weight += weight
        self.lines += lines
        return True

    def begin_mail(self) -> None:
        self._slot.mark(Use.BUSY)

    def rest(self) -> None:
        """What has arrived so far is answered, or dropped."""
        self._memory.give_back(self.agent, self._weight)
        self._weight = self.lines = 0
        self._slot.mark(Use.IDLE)


def read_in_turns(reader: asyncio.StreamReader) -> None:
    """aiosmtpd would go through all the lines that have arrived without letting the loop turn."""
    read_line, lines = reader.readuntil, 0

    async def readuntil(*separator: Any) -> bytes:
        nonlocal lines
        if (lines := lines + 1) % _LINES_PER_TURN == 0:
            turns_of(asyncio.get_running_loop()).took(current_agent.get(), LONG_STEP_SECONDS)
            await turn()
        return await read_line(*separator)

    reader.readuntil = readuntil  # type: ignore[assignment, method-assign]
