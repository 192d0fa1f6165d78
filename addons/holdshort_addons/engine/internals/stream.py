"""One request and its answer on one connection, as something to await."""

import asyncio
import copy
from typing import TYPE_CHECKING, Any

from holdshort.request.http import Headers
from holdshort_addons.engine.errors import Broken, Refused

if TYPE_CHECKING:
    from holdshort_addons.engine.internals.wire import Wire

PIECE_BYTES = 64 << 10
_MAX_BACKLOG = 256 << 10


class Stream:
    def __init__(self, wire: "Wire[Any]", stream_id: int) -> None:
        self.id = stream_id
        self.unread = 0
        self.trailers: Headers = ()
        self.complete = False
        """Whether the peer's message has arrived whole."""
        self.closed = False
        """Whether nothing more can be sent."""
        self._wire = wire
        self._chunks: list[bytes] = []
        self._awaited: int | None = None
        """How much of a declared length has yet to arrive."""
        self._error: Broken | Refused | None = None
        self._arrived = asyncio.Event()

    def check(self) -> None:
        """Raise what broke the peer's message, if anything has."""
        if self._error:
            # A kept error's traceback would keep the body in memory until a garbage collection.
            raise copy.copy(self._error)

    async def read(self) -> bytes:
        """The next piece of the peer's body, or nothing at its end."""
        while not self._chunks:
            self.check()
            if self.complete:
                return b""
            self._arrived.clear()
            await self._arrived.wait()
        data = b"".join(self._chunks)
        self._discard()
        return data

    async def room(self) -> None:
        """Wait until the peer has taken enough of what was sent."""
        await self._wire.until(self._has_room)

    def hang_up(self) -> None:
        """Close the whole connection, in good order."""
        self._wire.close()

    def on_data(self, data: bytes) -> bool:
        """Whether the data was kept for `read`."""
        if self._awaited is not None:
            self._awaited -= len(data)
            if self._awaited < 0:
                self.on_error(self._wrong_length())
        if self._error or not data:
            return False
        self._chunks.append(data)
        self.unread += len(data)
        self._arrived.set()
        return True

    def on_trailers(self, trailers: Headers) -> None:
        self.trailers = trailers

    def on_complete(self) -> None:
        if self._awaited:
            self.on_error(self._wrong_length())
        self.complete = not self._error
        self._arrived.set()

    def on_error(self, error: Broken | Refused) -> None:
        if not (self.complete or self._error):
            self._error = error
            self._arrived.set()

    def on_closed(self, cause: str) -> None:
        self.closed = True
        self.on_error(Broken(cause))

    def _wrong_length(self) -> Broken | Refused:
        raise NotImplementedError

    def _discard(self) -> None:
        size, self.unread, self._chunks = self.unread, 0, []
        if size:
            self._wire.consumed(self.id, size)

    def _has_room(self) -> bool:
        wire = self._wire
        return self.closed or (wire.link.backlog < _MAX_BACKLOG and not wire.is_blocked(self))
