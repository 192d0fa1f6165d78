"""gRPC's trailers-only answer. Its clients read the status from headers, and only in a 200."""

from urllib.parse import quote

from holdshort.agent.dialects.wording import Wording
from holdshort.core.gate.refusal import Refusal, Status
from holdshort.request import grpc
from holdshort.request.http import Headers, Request

_UNKNOWN, _PERMISSION_DENIED, _UNAVAILABLE = "2", "7", "14"
_BAD_GATEWAY = 502
_UNESCAPED = "".join(map(chr, range(0x20, 0x7F))).replace("%", "")
# Escaped, it stays within the 8 KiB that clients allow for all trailers.
_LONGEST_MESSAGE = 2000


def word(refusal: Refusal, request: Request) -> Wording | None:
    if not grpc.is_spoken(request):
        return None
    return Wording(grpc.media_type(request), b"", status(refusal), in_band=True)


def status(refusal: Refusal) -> Headers:
    message = refusal.message.encode(errors="replace")[:_LONGEST_MESSAGE].decode(errors="ignore")
    return (
        ("grpc-status", _code(refusal)),
        ("grpc-message", quote(message.strip(), _UNESCAPED)),
        ("grpc-retry-pushback-ms", "-1"),  # tells the client not to retry
    )


def _code(refusal: Refusal) -> str:
    if refusal.status in (Status.UNKNOWN, Status.SENT):
        return _UNKNOWN
    return _UNAVAILABLE if refusal.code == _BAD_GATEWAY else _PERMISSION_DENIED
