"""A WebSocket's upgrade and its messages, as requests that a policy can judge."""

from dataclasses import replace

from holdshort.base.text import clip, inert
from holdshort.request.action import Action
from holdshort.request.effect import Effect
from holdshort.request.fingerprint.headers import RETRY_KEYS
from holdshort.request.http import MESSAGE_METHOD, Request

UPGRADE = "websocket"
MESSAGE = "websocket.message"
SWITCHING_PROTOCOLS = 101

# On a message, these would change how it is read, or make its twin look like a retry.
_OF_THE_UPGRADE = ("content-", "x-amz-content-", "sec-websocket-key", "holdshort-deliver")
_LONGEST_PLACE = 200


def is_used_by(request: Request) -> bool:
    """Whether the request is a WebSocket's upgrade or one of its messages."""
    return is_upgrade(request) or request.is_websocket_message


def is_upgrade(request: Request) -> bool:
    return request.method == "GET" and request.header("upgrade").lower() == "websocket"


def message(upgrade: Request, data: str | bytes) -> Request:
    """One whole message from the client, with the URL and credentials of its socket."""
    dropped = _OF_THE_UPGRADE + RETRY_KEYS
    kept = (pair for pair in upgrade.headers if not pair[0].lower().startswith(dropped))
    kind = "text/plain; charset=utf-8" if isinstance(data, str) else "application/octet-stream"
    body = data.encode() if isinstance(data, str) else data
    headers = (*kept, ("Content-Type", kind))
    return replace(upgrade, method=MESSAGE_METHOD, headers=headers, body=body)


def as_json(message: Request) -> Request:
    """With the type that a POST of the same call would have. `message` puts the type last."""
    return replace(message, headers=(*message.headers[:-1], ("Content-Type", "application/json")))


def action(request: Request) -> Action:
    place = clip(inert(request.authority + request.path), _LONGEST_PLACE)
    if is_upgrade(request):
        return Action(UPGRADE, effect=Effect.WRITE, summary=f"Open a WebSocket to {place}")
    return Action(MESSAGE, effect=Effect.WRITE, summary=f"Send a WebSocket message to {place}")
