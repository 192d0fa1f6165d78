"""Reading a body can take a while, and the event loop has reads and kills to serve."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from holdshort.actions.request import LargeBody, Request
from holdshort.base.haste import TooSlow, hurried

_INLINE_BODY = 1 << 10
_INLINE_TARGET = 1 << 10
# Its own threads, so that lookups do not queue behind bodies; few, to bound inflated copies.
_threads = ThreadPoolExecutor(2, "body")


async def offload[*A, T](request: Request, work: Callable[[*A], T], *arguments: *A) -> T:
    """Run `work` at once if the request is small and it takes no slow step, or else on a thread."""
    if _is_small(request):
        with suppress(TooSlow):
            return hurried(work, *arguments)
    return await asyncio.wrap_future(_threads.submit(work, *arguments))


def _is_small(request: Request) -> bool:
    body = request.body
    if isinstance(body, LargeBody):
        return False
    return len(request.target) <= _INLINE_TARGET and (
        not body or (len(body) <= _INLINE_BODY and not request.header("content-encoding"))
    )
