"""How long a request stays good, if it is kept and sent later."""

import base64
import binascii
import math
from contextlib import suppress

import orjson

from holdshort.actions.parsed import Parsed
from holdshort.actions.request import Request

_SIGNING_SCHEMES = ("aws4-", "aws ", "sharedkey", "signature ", "hmac", "dpop ", "digest ", "hawk ")
_SIGNING_HEADERS = ("dpop", "signature-input")
_SIGNING_PARAMETERS = frozenset({"x-amz-signature", "x-goog-signature", "oauth_signature"})


def is_signed_for_now(request: Request) -> bool:
    """Whether it has a signature over the time of sending, which lasts only minutes."""
    authorization = request.header("authorization").lower()
    names = {name.lower() for name in Parsed(request).query.value}
    return (
        authorization.startswith(_SIGNING_SCHEMES)
        or "oauth_signature=" in authorization
        or any(request.header(name) for name in _SIGNING_HEADERS)
        or bool(names & _SIGNING_PARAMETERS)
        or {"sig", "se"} <= names
        or {"signature", "expires"} <= names
    )


def credential_expiry(request: Request) -> float | None:
    """When its bearer token says that it expires. Nothing is verified: this only ever shortens."""
    parts = request.header("authorization").rpartition(" ")[2].split(".")
    with suppress(binascii.Error, ValueError, TypeError, KeyError):
        if len(parts) == 3:
            expiry = float(orjson.loads(base64.urlsafe_b64decode(parts[1] + "=="))["exp"])
            return expiry if math.isfinite(expiry) else None
    return None
