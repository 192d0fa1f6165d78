"""A request that Holdshort makes with no client behind it, by the same way out as any other."""

import asyncio

from holdshort.core.gate.listener import Permit
from holdshort.core.gate.refusal import Refusal
from holdshort.features.credentials.injection import Injector
from holdshort.request.http import Headers, Request
from holdshort_addons.engine.heads import AnswerHead
from holdshort_addons.engine.origins import Origins
from holdshort_addons.engine.relay import Relay

_ANSWER_SECONDS = 300


class _NoClient:
    """A client that never leaves and wants nothing: the permit gets the answer."""

    closed = False
    speaks_http2 = False

    def __init__(self) -> None:
        self.gone: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def check(self) -> None:
        pass

    def invite_body(self) -> None:
        pass

    async def read(self) -> bytes:
        return b""

    def begin(self, head: AnswerHead, *, empty: bool = False) -> None:
        pass

    async def write(self, data: bytes) -> None:
        pass

    async def end(self, trailers: Headers = ()) -> None:
        pass


class InternalRequest(Relay):
    def __init__(self, agent: str, origins: Origins, injector: Injector) -> None:
        self._no_client = _NoClient()
        super().__init__(agent, self._no_client, origins, injector)

    async def run(self, request: Request, permit: Permit) -> Refusal | None:
        # A request with no Host header came by HTTP/2, which its origin may insist on.
        self._no_client.speaks_http2 = not request.values("host")
        cause = "The origin did not finish its answer in five minutes."
        timer = asyncio.get_running_loop().call_later(_ANSWER_SECONDS, self.interrupt, cause)
        try:
            return await super().run(request, permit)
        finally:
            timer.cancel()
            self._origins.close()
