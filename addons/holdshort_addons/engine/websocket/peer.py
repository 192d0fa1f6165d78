"""One end of an open WebSocket."""

from collections.abc import AsyncIterator
from typing import Protocol

from wsproto.connection import Connection, ConnectionState, ConnectionType
from wsproto.events import CloseConnection, Event


class Pipe(Protocol):
    """A stream that has switched protocols."""

    closed: bool

    async def read(self) -> bytes: ...

    async def room(self) -> None: ...

    def push(self, data: bytes) -> None: ...


class Violation(Exception):
    """A peer sent what cannot be passed on. The message is a sentence that quotes nothing."""

    def __init__(self, code: int, cause: str) -> None:
        super().__init__(cause)
        self.code = code


class Peer:
    def __init__(self, pipe: Pipe, name: str, our_role: ConnectionType) -> None:
        self._pipe, self._name = pipe, name
        # Two, because each direction stays open until its own close frame.
        self._reader, self._writer = Connection(our_role), Connection(our_role)

    @property
    def is_open(self) -> bool:
        """Whether it can still be sent to."""
        return self._writer.state is ConnectionState.OPEN and not self._pipe.closed

    async def events(self) -> AsyncIterator[Event]:
        """Up to its close frame, or the end of the connection. Raises Violation and Broken."""
        while data := await self._pipe.read():
            self._reader.receive_data(data)
            for event in self._reader.events():
                if not isinstance(event, CloseConnection):
                    yield event
                elif self._reader.state is ConnectionState.OPEN:
                    # wsproto reports a frame that it cannot parse as a close that changes no state.
                    raise Violation(event.code, f"{self._name} sent a malformed frame.")
                else:
                    yield event
                    return

    async def send(self, event: Event) -> None:
        await self._pipe.room()
        self.send_now(event)

    def send_now(self, event: Event) -> None:
        """A frame is written whole or not at all, so a close frame can always follow."""
        if self.is_open:
            self._pipe.push(self._writer.send(event))
