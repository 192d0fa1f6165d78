"""Server-sent events that say what has changed.

Each stream reads the audit log from its own cursor, so nothing is queued for a slow reader. An
event has only ids and a state, because only auditors may read the whole log.
"""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

import orjson
from aiohttp import web

from holdshort.admin.problems import ApiError
from holdshort.admin.signin import SignIn
from holdshort.audit import chain
from holdshort.auth.roles import Right
from holdshort.base.errors import HoldshortError
from holdshort.store.interface import Store

MOST_PER_PERSON = 32

_STREAMED = ("hold.", "grant.", "kill.")
_ENDS_A_SIGN_IN = ("token.revoked", "session.ended", "account.")
_FIELDS = {name: name for name in ("time", "hold", "grant", "kill", "answer_status")} | {
    "state": "to"
}
_HEARTBEAT_SECONDS = 15
_WRITE_SECONDS = 10
_PAGE = 200


class Streams:
    """Serves the open event streams. Subscribe `notice` to the audit feed."""

    def __init__(self, store: Store, sign_in: SignIn) -> None:
        self._store = store
        self._sign_in = sign_in
        self._wakeup = asyncio.Event()
        self._readers: Counter[str] = Counter()
        self._closed = False

    def notice(self, event: chain.Event) -> None:
        if self._readers and event["type"].startswith(_STREAMED + _ENDS_A_SIGN_IN):
            self._wakeup.set()
            self._wakeup = asyncio.Event()

    async def close(self, _: web.Application) -> None:
        self._closed = True
        self._wakeup.set()

    async def serve(self, request: web.Request, person: str) -> web.StreamResponse:
        with self._place_for(person):
            head, _ = await self._store.read(chain.head)
            after = min(_last_seen(request, default=head), head)
            # The second header keeps nginx from holding events back.
            headers = {"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}
            response = web.StreamResponse(headers=headers)
            try:
                await response.prepare(request)
                with suppress(HoldshortError):
                    await self._follow(request, response, after)
            except (TimeoutError, ConnectionError):
                if request.transport:
                    request.transport.abort()
            return response

    async def _follow(self, request: web.Request, response: web.StreamResponse, after: int) -> None:
        while not self._closed:
            wakeup = self._wakeup
            page = await self._store.read(partial(chain.events, after=after, limit=_PAGE))
            await self._sign_in.require(request, Right.READ_HOLDS, emergency=False)
            after = page[-1]["seq"] if page else after
            frames = b"".join(
                _frame(event) for event in page if event["type"].startswith(_STREAMED)
            )
            async with asyncio.timeout(_WRITE_SECONDS):
                await response.write(frames or b":\n\n")
            if len(page) < _PAGE:
                with suppress(TimeoutError):
                    await asyncio.wait_for(wakeup.wait(), _HEARTBEAT_SECONDS)

    @contextmanager
    def _place_for(self, person: str) -> Iterator[None]:
        if self._readers[person] >= MOST_PER_PERSON:
            raise ApiError(429, f"You already have {MOST_PER_PERSON} event streams open.")
        self._readers[person] += 1
        try:
            yield
        finally:
            self._readers -= Counter([person])


def _last_seen(request: web.Request, *, default: int) -> int:
    text = request.headers.get("Last-Event-ID")
    if not text:
        return default
    if not (text.isascii() and text.isdigit() and len(text) <= 18):
        raise ApiError(422, "Last-Event-ID must be the id of an earlier event.")
    return int(text)


def _frame(event: chain.Event) -> bytes:
    data = {name: event[source] for name, source in _FIELDS.items() if source in event}
    return b"id: %d\ndata: %s\n\n" % (event["seq"], orjson.dumps({"type": event["type"], **data}))
