"""One direction of a tunnel, on the loop's callbacks: no task has to wake for each piece."""

import asyncio
import socket
from collections.abc import Callable
from enum import Enum, auto

from holdshort.net.read_scheduler import scheduler_of
from holdshort_addons.engine.raw import Raw

_PIECES_PER_TURN = 4
# Shared by every pump, since none keeps anything in it from one call to the next.
_BUFFER = memoryview(bytearray(256 << 10))


class Ending(Enum):
    FINISHED = auto()
    SOURCE_FAILED = auto()
    SINK_FAILED = auto()


class Pump:
    """Nothing is read until the last piece is written, so a slow reader slows the writer."""

    def __init__(self, source: Raw, sink: Raw, on_end: Callable[[Ending], None]) -> None:
        self.carried = 0
        self._source, self._sink, self._on_end = source, sink, on_end
        self._unsent = memoryview(b"")
        self._reading = self._queued = False
        self._scheduler = scheduler_of(asyncio.get_running_loop())

    def start(self, early: bytes = b"") -> None:
        """`early` has already been read from the source."""
        if not early or self._send(memoryview(early)):
            self._read()

    def _read_in_turn(self) -> None:
        if self._queued:
            return
        agent = self._source.slot.agent
        if self._scheduler.take(agent):
            self._read()
            return
        self._queued = True
        self._scheduler.wait(agent, self._read)
        if self._scheduler.is_long:  # as for a Link
            self._watch_source(False)

    def _read(self) -> None:
        self._queued = False
        # Read until it would block: after a reset, uvloop calls a reader just once more.
        for _ in range(_PIECES_PER_TURN):
            try:
                size = self._source.sock.recv_into(_BUFFER)
            except BlockingIOError:
                self._watch_source(True)
                return
            except OSError:
                self._end(Ending.SOURCE_FAILED)
                return
            if not size:
                self._pass_end_on()
                return
            if not self._send(_BUFFER[:size]):
                return
        self._watch_source(False)
        asyncio.get_running_loop().call_soon(self._read_in_turn)

    def _send(self, piece: memoryview) -> bool:
        """Whether the sink took all of it."""
        try:
            size = self._sink.sock.send(piece)
        except BlockingIOError:
            size = 0
        except OSError:
            self._end(Ending.SINK_FAILED)
            return False
        self.carried += size
        if size == len(piece):
            return True
        self._unsent = memoryview(bytes(piece[size:]))
        self._watch_source(False)
        self._sink.when_writable(self._resume)
        return False

    def _resume(self) -> None:
        self._sink.when_writable(None)
        unsent, self._unsent = self._unsent, memoryview(b"")
        if self._send(unsent):
            self._read_in_turn()

    def _pass_end_on(self) -> None:
        try:
            self._sink.sock.shutdown(socket.SHUT_WR)
        except OSError:
            self._end(Ending.SINK_FAILED)
        else:
            self._end(Ending.FINISHED)

    def _end(self, ending: Ending) -> None:
        self._watch_source(False)
        self._on_end(ending)

    def _watch_source(self, reading: bool) -> None:
        if reading != self._reading:
            self._reading = reading
            self._source.when_readable(self._read_in_turn if reading else None)
