"""An upgrade with one spelling, so that the policy and the origin read it alike."""

import re

from holdshort.request.http import Headers
from holdshort_addons.engine.errors import Refused
from holdshort_addons.engine.heads import RequestHead, tokens, values, without

SWITCH: Headers = (("Connection", "Upgrade"), ("Upgrade", "websocket"))

_KEY = re.compile(r"[A-Za-z0-9+/]{22}==")


def is_agreed(request: Headers, answer: Headers) -> bool:
    """Whether a 101 opens a WebSocket that was asked for, and whose frames can be read."""
    protocols = (tokens(request, "upgrade"), tokens(answer, "upgrade"))
    has_extension = bool(tokens(answer, "sec-websocket-extensions"))
    return protocols == (["websocket"], ["websocket"]) and not has_extension


def is_asked(headers: Headers) -> bool:
    return any(token.partition("/")[0] == "websocket" for token in tokens(headers, "upgrade"))


def plain(head: RequestHead, headers: Headers) -> Headers:
    """It offers no other protocol and no extension: a compressed message could not be read."""
    if (head.method, head.version) != ("GET", "HTTP/1.1") or head.has_body:
        raise Refused("A WebSocket upgrade must be an HTTP/1.1 GET with no body.")
    keys = values(headers, "sec-websocket-key")
    if len(keys) != 1 or not _KEY.fullmatch(keys[0]):
        raise Refused("A WebSocket upgrade needs one Sec-WebSocket-Key, of 16 bytes in base64.")
    offers = ("connection", "upgrade", "http2-settings", "sec-websocket-extensions")
    return without(headers, *offers) + SWITCH
