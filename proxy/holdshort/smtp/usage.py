"""Charges an SMTP connection's descriptor, memory and CPU time to its agent's fair share."""

import asyncio
from typing import Any

from holdshort.base.shares import LONG_STEP_SECONDS, Shares, current_agent
from holdshort.net.descriptors import Slot, Use
from holdshort.net.read_scheduler import scheduler_of, turn

# aiosmtpd keeps each line as an object, so bytes alone do not bound its memory.
_BYTES_PER_LINE = 96
# This many lines take about LONG_STEP_SECONDS to read.
_LINES_PER_TURN = 1000


class Usage:
    def __init__(self, slot: Slot, memory: Shares) -> None:
        self._slot, self._memory = slot, memory
        self._weight = 0
        self.lines = 0
        """How many lines have arrived since the last reply."""

    @property
    def agent(self) -> str:
        return self._slot.agent

    def assign_to(self, agent: str) -> None:
        self.release()
        self._slot.mark(Use.IDLE, agent)
        current_agent.set(agent)

    def take(self, data: bytes) -> bool:
        """Charge the data to the agent's memory share. False if that is full."""
        lines = data.count(b"\n")
        weight = len(data) + _BYTES_PER_LINE * lines
        if not self._memory.take(self.agent, weight):
            return False
        self._weight += weight
        self.lines += lines
        return True

    def begin_mail(self) -> None:
        self._slot.mark(Use.BUSY)

    def release(self) -> None:
        """Give back the memory, and mark the connection as idle."""
        self._memory.give_back(self.agent, self._weight)
        self._weight = self.lines = 0
        self._slot.mark(Use.IDLE)


def read_in_turns(reader: asyncio.StreamReader) -> None:
    """Make the reader yield regularly. aiosmtpd would read all buffered lines in one go."""
    read_line, lines = reader.readuntil, 0

    async def readuntil(*separator: Any) -> bytes:
        nonlocal lines
        if (lines := lines + 1) % _LINES_PER_TURN == 0:
            scheduler_of(asyncio.get_running_loop()).took(current_agent.get(), LONG_STEP_SECONDS)
            await turn()
        return await read_line(*separator)

    reader.readuntil = readuntil  # type: ignore[assignment, method-assign]
