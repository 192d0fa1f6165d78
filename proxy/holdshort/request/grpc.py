"""gRPC calls: what they are called, and where their messages end."""

from holdshort.base.text import clip
from holdshort.request.action import Action
from holdshort.request.effect import Effect
from holdshort.request.http import Request

MEDIA_TYPE = "application/grpc"

_PREFIX_BYTES = 5
_LONGEST_NAME = 200


def is_used_by(request: Request) -> bool:
    """Whether the request is gRPC or gRPC-Web."""
    return media_type(request).startswith(MEDIA_TYPE)


def media_type(request: Request) -> str:
    """Without the `+proto` that names the messages' format."""
    return request.header("content-type").partition(";")[0].partition("+")[0].strip().lower()


def call(request: Request, segments: list[str]) -> Action | None:
    """The call that this reading of the path could name, whatever the request's media type."""
    if len(segments) != 2:
        return None
    service, method = segments
    if not all(word.isascii() and word.isidentifier() for word in (*service.split("."), method)):
        return None
    name = f"{service}/{method}"
    summary = f"Call {clip(name, _LONGEST_NAME)} on {request.authority}"
    return Action(name, effect=Effect.WRITE if is_used_by(request) else None, summary=summary)


class Framing:
    """Follows a stream of messages, each after a flag and a four-byte length."""

    def __init__(self) -> None:
        self._prefix = b""
        self._awaited = 0

    def ends_a_message(self, piece: bytes) -> bool:
        """Give it each piece of the stream in turn."""
        at = 0
        while at < len(piece):
            if self._awaited:
                step = min(self._awaited, len(piece) - at)
                self._awaited -= step
            else:
                step = _PREFIX_BYTES - len(self._prefix)
                self._prefix += piece[at : at + step]
                if len(self._prefix) == _PREFIX_BYTES:
                    self._prefix, self._awaited = b"", int.from_bytes(self._prefix[1:])
            at += step
        return not (self._prefix or self._awaited)


def looks_like_a_call(name: str) -> bool:
    """Whether it is spelt like `package.Service/Method`."""
    service, slash, _ = name.partition("/")
    return bool(slash) and ("." in service or service[:1].isupper())
