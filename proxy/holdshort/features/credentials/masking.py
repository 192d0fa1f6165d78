"""Hides injected secrets in a response. Lengths do not change, so its framing stays valid."""

from collections.abc import Iterable
from urllib.parse import quote, quote_plus

import orjson

from holdshort.request.grpc import Framing
from holdshort.request.http import Headers

_PRINTABLE = bytes(range(0x20, 0x7F))


class Mask:
    """Masks one response. With no secrets it is falsy, and changes nothing."""

    def __init__(self, secrets: Iterable[str] = (), *, is_grpc: bool = False) -> None:
        spellings = {each.encode() for secret in secrets for each in _spellings(secret)}
        self._spellings = sorted(spellings, key=len, reverse=True)
        self._messages = Framing() if is_grpc else None
        self._kept = b""

    def __bool__(self) -> bool:
        return bool(self._spellings)

    def text(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling.decode(), "*" * len(spelling))
        return text

    def headers(self, headers: Headers) -> Headers:
        if not self._spellings:
            return headers
        return tuple((self.text(name), self.text(value)) for name, value in headers)

    def feed(self, piece: bytes) -> bytes:
        """What can be passed on now: all but the end of an unfinished line or gRPC message.

        That end is held back whether or not it begins like a secret. Otherwise an agent could have
        its guesses echoed, and learn the secret character by character from what is held back.
        """
        if not self._spellings:
            return piece
        data = self._kept + piece
        for spelling in self._spellings:
            data = data.replace(spelling, b"*" * len(spelling))
        if self._messages and self._messages.ends_a_message(piece):
            safe = len(data)
        else:
            safe = max(len(data.rstrip(_PRINTABLE)), len(data) - len(self._spellings[0]) + 1)
        self._kept = data[safe:]
        return data[:safe]

    def flush(self) -> bytes:
        """What was held back. Call it when the response has ended."""
        kept, self._kept = self._kept, b""
        return kept


NO_MASK = Mask()


def _spellings(secret: str) -> set[str]:
    in_json = orjson.dumps(secret).decode()[1:-1]
    in_urls = (quote(secret, safe=safe) for safe in ("", "/", ":/"))
    return {secret, in_json, in_json.replace("/", "\\/"), quote_plus(secret), *in_urls}
