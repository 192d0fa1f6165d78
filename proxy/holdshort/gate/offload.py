"""Reading a large body takes a while, and the event loop has reads and kills to serve."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from holdshort.actions.request import Request

_INLINE_BYTES = 32 << 10
# Its own threads, so that lookups do not queue behind bodies; few, to bound inflated copies.
_threads = ThreadPoolExecutor(2, "body")


async def offload[*A, T](request: Request, work: Callable[[*A], T], *arguments: *A) -> T:
    """Run `work` at once if the request's body is small, and otherwise on a thread."""
    body = request.body
    if not body or (len(body) <= _INLINE_BYTES and not request.header("content-encoding")):
        return work(*arguments)
    return await asyncio.wrap_future(_threads.submit(work, *arguments))
