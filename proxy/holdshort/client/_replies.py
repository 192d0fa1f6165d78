"""Reads a reply out of any library's response or exception, by its shape and with no import.

Only the Holdshort-Status header can say "not sent". The proxy strips it from an origin's answers,
whereas an origin can put any words in a body.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from holdshort.client._results import Outcome, Reply

_UNSENT = "pending rejected denied killed expired withdrawn overloaded error".split()
_OUTCOMES = dict.fromkeys(_UNSENT, Outcome.NOT_SENT) | {
    "queued": Outcome.QUEUED,
    "sent": Outcome.SENT,
}
# What each library calls the parts of a response.
_CODES = ("status_code", "http_status", "status", "code", "HTTPStatusCode")
_HEADERS = ("headers", "HTTPHeaders")
_BODIES = ("http_body", "body", "content", "data")
_REASONS = ("reason_phrase", "reason", "message")
_REDIRECTS_BEFORE_ACTING = (307, 308)
_MOST_CAUSES = 10


def read_reply(result: object) -> Reply:
    """What became of a request, from its HTTP response or from the exception that it raised."""
    for carrier in _carriers(result):
        head = _part(carrier, "ResponseMetadata") or carrier
        code, headers = _code(head), _headers(head)
        if code and headers:
            return _reply(carrier, code, headers)
    if not isinstance(result, BaseException):
        raise TypeError(
            f"read_reply takes an HTTP response or an exception, not {type(result).__name__}."
        )
    # Its text is left out, as it may quote a URL with a credential.
    message = (
        f"The call failed with {type(result).__name__}, which does not say whether the request "
        "was sent. Check with a read whether it took effect before you try again."
    )
    return Reply(outcome=Outcome.UNKNOWN, message=message)


def _reply(carrier: object, code: int, headers: Mapping[str, str]) -> Reply:
    status, hold = headers.get("holdshort-status"), headers.get("holdshort-hold")
    if status is None:
        return Reply(outcome=Outcome.SENT, message=f"The origin answered {code}.", hold=hold)
    outcome = _OUTCOMES.get(status, Outcome.UNKNOWN)
    message = next(_messages(carrier), f"Holdshort answered {status}.")
    if any(_code(hop) not in _REDIRECTS_BEFORE_ACTING for hop in _part(carrier, "history") or ()):
        outcome = Outcome.UNKNOWN
        message = (
            "The origin answered with a redirect, and may have acted on the request. "
            f"About the request that followed: {message}"
        )
    return Reply(outcome=outcome, message=message, status=status, hold=hold)


def _carriers(result: object) -> Iterator[object]:
    """Never `__context__`: that is often the refusal of an earlier try."""
    for _ in range(_MOST_CAUSES):
        if not isinstance(result, BaseException):
            yield result
            return
        yield _part(result, "response")
        yield result
        result = result.__cause__


def _code(head: object) -> int | None:
    return next((code for name in _CODES if isinstance(code := _part(head, name), int)), None)


def _headers(head: object) -> dict[str, str]:
    for name in _HEADERS:
        if hasattr(headers := _part(head, name), "items"):
            # The websockets library's items() raises on a repeated name.
            pairs = getattr(headers, "raw_items", headers.items)()
            return {str(key).lower(): str(value) for key, value in pairs}
    return {}


def _messages(carrier: object) -> Iterator[str]:
    """The body's first: a reason phrase is cut short, and HTTP/2 has none."""
    found = [_part(_part(carrier, "Error"), "Message")]
    for name in _BODIES:
        body = _part(carrier, name)
        if isinstance(body, str | bytes | bytearray):
            with suppress(ValueError, RecursionError):
                body = json.loads(body)
        found += [_part(body, "message"), _part(_part(body, "error"), "message")]
    found += [_part(carrier, name) for name in _REASONS]
    return (text for text in found if text and isinstance(text, str))


def _part(whole: object, name: str) -> Any:
    try:
        return whole.get(name) if isinstance(whole, dict) else getattr(whole, name, None)
    except Exception:  # A property may raise, as httpx's `content` does on an unread stream.
        return None
