"""An origin's answer, kept for a retry. It is sealed, since it may hold a new credential."""

import orjson

from holdshort.base.keys import Keys
from holdshort.request import grpc, websocket
from holdshort.request.http import Response

LARGEST_KEPT = 1 << 20

_FRAMING = frozenset({"connection", "keep-alive", "content-length", "transfer-encoding", "trailer"})


def can_be_repeated(answer: Response) -> bool:
    """A WebSocket would not be open, and a gRPC answer would lack the status in its trailers."""
    types = (value.lower() for name, value in answer.headers if name.lower() == "content-type")
    is_grpc = any(each.startswith(grpc.MEDIA_TYPE) for each in types)
    return not is_grpc and answer.status != websocket.SWITCHING_PROTOCOLS


def seal(keys: Keys, hold_id: str, answer: Response) -> bytes:
    headers = [(name, value) for name, value in answer.headers if name.lower() not in _FRAMING]
    head = orjson.dumps([answer.status, answer.reason, headers])
    return keys.seal(head + b"\n" + answer.body, f"answer {hold_id}")


def unseal(keys: Keys, hold_id: str, sealed: bytes | None) -> Response | None:
    plain = sealed and keys.unseal(sealed, f"answer {hold_id}")
    if not plain:
        return None
    head, _, body = plain.partition(b"\n")
    status, reason, headers = orjson.loads(head)
    return Response(status, reason, tuple((name, value) for name, value in headers), body)
