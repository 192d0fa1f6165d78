"""How much memory a compressed body takes once it is read."""

from holdshort.request.formats import aws_chunked
from holdshort.request.formats.encoding import (
    MAX_DECODED_BYTES,
    InflatesTooFar,
    Unreadable,
    decoded_body,
)
from holdshort.request.http import Request


def inflated_size(request: Request, most: int) -> int:
    """It stops once past `most`, so a larger result is not exact. 0 if the body is broken."""
    limit = min(most, MAX_DECODED_BYTES)
    try:
        if aws_chunked.is_framed(request):
            request = request.with_body(aws_chunked.unframe(request.content))
        return len(decoded_body(request, limit))
    except InflatesTooFar:
        return limit + 1
    except Unreadable:
        return 0
