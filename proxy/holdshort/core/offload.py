"""Reading a body can take a while, and the event loop has reads and kills to serve."""

from collections.abc import Callable
from contextlib import suppress

from holdshort.base.haste import TooSlow, hurried
from holdshort.base.workers import Workers
from holdshort.request.http import LargeBody, Request

_INLINE_BODY = 1 << 10
_INLINE_TARGET = 1 << 10
# Two, so that one long body does not hold up the same agent's other requests.
body_workers = Workers(at_once=2)


async def offload[*A, T](request: Request, work: Callable[[*A], T], *arguments: *A) -> T:
    """Run `work` at once if the request is small and it takes no slow step, or else on a thread."""
    if _is_small(request):
        with suppress(TooSlow):
            return hurried(work, *arguments)
    return await body_workers.run(work, *arguments)


def _is_small(request: Request) -> bool:
    body = request.body
    if isinstance(body, LargeBody):
        return False
    return len(request.target) <= _INLINE_TARGET and (
        not body or (len(body) <= _INLINE_BODY and not request.header("content-encoding"))
    )
