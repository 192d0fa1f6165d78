"""One request from a client, as the addons handle it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from holdshort.actions.request import Request, Response
from holdshort.base.units import format_size
from holdshort.gate.ports import Caller, Passage
from holdshort.gate.refusal import Refusal, Status
from holdshort_addons import heads
from holdshort_addons.errors import Broken, Refused
from holdshort_addons.heads import AnswerHead
from holdshort_addons.internals.client import ClientStream
from holdshort_addons.relay import Relay

type Admit = Callable[[Request, Caller], Awaitable[Passage | Refusal | Response]]

_SILENCE_SECONDS = 60
_OPENING_BYTES = 256 << 10


@dataclass(slots=True)
class Budget:
    """How many more bytes of request bodies may be kept in memory, over all clients."""

    free: int


class Exchange:
    def __init__(self, client: ClientStream, relay: Relay, budget: Budget) -> None:
        self.client, self.relay = client, relay
        self._budget = budget
        self._borrowed = 0
        self._body: bytes | None = None
        """The body once it is read, or its opening if reading failed."""

    async def read_body(self, request: Request, limit: int, advice: str) -> Request:
        """The request with its body. `advice` is for a client whose body is past `limit`."""
        if request.body is not None:
            return request
        declared = heads.declared_length(request.headers)
        if declared and declared > limit:
            raise _too_large(limit, advice)
        self.client.invite_body()
        body = bytearray()
        try:
            while piece := await self._read():
                body += piece
                if len(body) > limit:
                    raise _too_large(limit, advice)
                self.borrow(len(piece))
        except Refused:
            self._body = bytes(body[:_OPENING_BYTES])
            raise
        self._body = bytes(body)
        headers = request.headers
        if declared is None and not request.values("transfer-encoding"):
            headers += (("content-length", str(len(body))),)
        return replace(request, headers=headers, body=self._body)

    async def as_refused(self, request: Request, *, read: bool) -> Request:
        """The request with what has been read of its body. Only for wording a refusal.

        With `read`, the body is first read to its end, and only its opening kept: over HTTP/2,
        git hangs on a 200 that comes while it is still sending.
        """
        if read and request.body is None and not self.relay.departed:
            self.client.invite_body()
            opening = bytearray()
            with suppress(Broken, Refused):
                while piece := await self._read():
                    opening += piece[: _OPENING_BYTES - len(opening)]
            self._body = self._body or bytes(opening)
        return request if self._body is None else request.with_body(self._body)

    async def respond(self, response: Response) -> None:
        headers = heads.without(response.headers, "content-length", "transfer-encoding")
        if response.status not in (204, 304):
            headers += (("Content-Length", str(len(response.body))),)
        head = AnswerHead(response.status, response.reason, headers)
        self.client.begin(head, empty=not response.body)
        await self.client.write(response.body)
        await self.client.end()

    def borrow(self, size: int) -> None:
        """Count bytes that are kept in memory, until `repay` or `release`."""
        if size > self._budget.free:
            cause = "Too many large requests are waiting already. Try again later."
            raise Refused(cause, code=403, status=Status.OVERLOADED)
        self._budget.free -= size
        self._borrowed += size

    def repay(self, size: int) -> None:
        size = min(size, self._borrowed)
        self._budget.free += size
        self._borrowed -= size

    def release(self) -> None:
        self._budget.free += self._borrowed
        self._borrowed, self._body = 0, None
        self.client.release()

    async def _read(self) -> bytes:
        try:
            async with asyncio.timeout(_SILENCE_SECONDS):
                return await self.client.read()
        except TimeoutError:
            cause = "Its body stopped arriving for a minute."
            self.client.on_error(Refused(cause, code=408))  # so that no later read waits again
            raise Refused(cause, code=408) from None


def _too_large(limit: int, advice: str) -> Refused:
    return Refused(f"Its body is larger than {format_size(limit)}. {advice}", code=413)
