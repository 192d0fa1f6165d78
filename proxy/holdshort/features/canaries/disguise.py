"""The headers that a client would have sent with a changed request, a while later."""

import base64
import hashlib
import re
import secrets
from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import format_datetime

from holdshort.request.fingerprint.headers import RETRY_KEYS
from holdshort.request.http import Request
from holdshort.request.redaction.redact import is_redacted

_IDS = (*RETRY_KEYS, "traceparent", "sentry-trace", "b3", "x-b3-traceid", "x-b3-spanid")
_ID_ENDINGS = ("request-id", "trace-id", "trace-context")
_UUID_OR_HEX = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{8,}")
_UUID_MARKS = (14, 19)  # positions of the version and variant digits


def resent(old: Request, new: Request, now: float, varying: Collection[str] = ()) -> Request:
    """`new`, with its length, checksum, date and id headers as a real client would send them."""
    moment = datetime.fromtimestamp(now, UTC)
    checksums = dict(zip(_checksums(old.content), _checksums(new.content), strict=True))

    def fresh(name: str, value: str) -> str:
        if is_redacted(value):
            return value
        if name == "content-length" and value.isdecimal():
            # By the difference, since redaction may have changed the body's length.
            return str(int(value) + len(new.content) - len(old.content))
        if name in ("date", "x-ms-date"):
            return format_datetime(moment, usegmt=True)
        if name == "x-amz-date":
            return f"{moment:%Y%m%dT%H%M%SZ}"
        for before, after in checksums.items():
            if before in value:
                return value.replace(before, after)
        is_id = name in _IDS or name in varying or name.endswith(_ID_ENDINGS)
        return _UUID_OR_HEX.sub(_redrawn, value) if is_id else value

    return replace(new, headers=tuple((key, fresh(key.lower(), text)) for key, text in new.headers))


def _checksums(body: bytes) -> list[str]:
    sums = [hashlib.new(name, body, usedforsecurity=False).digest() for name in ("md5", "sha256")]
    return [*(each.hex() for each in sums), *(base64.b64encode(each).decode() for each in sums)]


def _redrawn(match: re.Match[str]) -> str:
    text = match[0]
    digits = "0123456789" if text.isdecimal() else "0123456789abcdef"
    return "".join(
        char if char == "-" or ("-" in text and at in _UUID_MARKS) else secrets.choice(digits)
        for at, char in enumerate(text)
    )
