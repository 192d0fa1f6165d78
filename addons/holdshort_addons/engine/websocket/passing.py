"""Frames that pass unjudged."""

from collections.abc import AsyncIterator

from wsproto.events import BytesMessage, CloseConnection, Event, Message, TextMessage

from holdshort.features.credentials.injection import Mask

type AnyMessage = Message[str] | Message[bytes | bytearray]

_LARGEST_FRAME = 1 << 20


async def whole_frames(events: AsyncIterator[Event]) -> AsyncIterator[Event]:
    """wsproto gives a frame in pieces as it arrives. Only a very large one stays split."""
    pieces = Pieces()
    async for event in events:
        if not isinstance(event, Message):
            yield event
            continue
        pieces.add(event)
        if event.frame_finished or pieces.size >= _LARGEST_FRAME:
            yield pieces.take(event)


async def masked(events: AsyncIterator[Event], mask: Mask) -> AsyncIterator[Event]:
    """Without any injected secret that the origin echoes."""
    async for event in events:
        if mask and isinstance(event, Message):
            data = mask.feed(_as_bytes(event)) + (mask.flush() if event.message_finished else b"")
            yield _like(event, data)
        elif mask and isinstance(event, CloseConnection):
            yield CloseConnection(event.code, mask.text(event.reason or ""))
        else:
            yield event


class Pieces:
    def __init__(self) -> None:
        self._data = bytearray()

    @property
    def size(self) -> int:
        return len(self._data)

    def add(self, piece: AnyMessage) -> None:
        self._data += _as_bytes(piece)

    def take(self, last: AnyMessage) -> TextMessage | BytesMessage:
        data, self._data = self._data, bytearray()
        return _like(last, bytes(data))


def _as_bytes(piece: AnyMessage) -> bytes:
    return piece.data.encode() if isinstance(piece.data, str) else bytes(piece.data)


def _like(piece: AnyMessage, data: bytes) -> TextMessage | BytesMessage:
    if isinstance(piece.data, str):
        return TextMessage(data.decode(), message_finished=piece.message_finished)
    return BytesMessage(data, message_finished=piece.message_finished)
