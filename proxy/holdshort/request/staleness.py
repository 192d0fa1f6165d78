"""How long a request can wait before its signature or token expires."""

import base64
import binascii
import math
from contextlib import suppress
from datetime import datetime
from urllib.parse import parse_qsl

import orjson

from holdshort.request.fingerprint import per_run
from holdshort.request.http import Request
from holdshort.request.parsed import Parsed

_SIGNING_SCHEMES = ("aws4-", "aws ", "sharedkey", "signature ", "hmac", "dpop ", "digest ", "hawk ")
_SIGNING_HEADERS = ("dpop", "signature-input")
_SIGNING_PARAMETERS = frozenset({"x-amz-signature", "x-goog-signature", "oauth_signature"})

# AWS allows five minutes. The rest is for clocks that disagree.
_SIGNED_HEADER_SECONDS = 240


def seconds_valid(request: Request, now: float) -> float:
    """For a request that has just arrived. Infinite if nothing in it says."""
    expiries = (credential_expiry(request), _url_expiry(request))
    # One that is already past is from a wrong clock, or is for the origin to refuse.
    left = [expiry - now for expiry in expiries if expiry and expiry > now]
    return min([*left, _SIGNED_HEADER_SECONDS if _has_signed_header(request) else math.inf])


def is_signed_for_now(request: Request) -> bool:
    """Whether it has a signature over the time of sending, which lasts only minutes."""
    names = {name.lower() for name in Parsed(request).query.value}
    return (
        _has_signed_header(request)
        or bool(names & _SIGNING_PARAMETERS)
        or {"sig", "se"} <= names
        or {"signature", "expires"} <= names
    )


def credential_expiry(request: Request) -> float | None:
    """When its bearer token says that it expires. Nothing is verified: this only ever shortens."""
    token = request.header("authorization").rpartition(" ")[2]
    if presigned := per_run.request_in_eks_token(token):
        return _url_expiry(presigned, per_run.EKS_TOKEN_SECONDS)
    parts = token.split(".")
    with suppress(binascii.Error, ValueError, TypeError, KeyError):
        if len(parts) == 3:
            expiry = float(orjson.loads(base64.urlsafe_b64decode(parts[1] + "=="))["exp"])
            return expiry if math.isfinite(expiry) else None
    return None


def _has_signed_header(request: Request) -> bool:
    authorization = request.header("authorization").lower()
    return (
        authorization.startswith(_SIGNING_SCHEMES)
        or "oauth_signature=" in authorization
        or any(request.header(name) for name in _SIGNING_HEADERS)
    )


def _url_expiry(request: Request, lifetime: int | None = None) -> float | None:
    """Of a URL that is presigned for AWS or Google Cloud Storage."""
    query = dict(parse_qsl(request.query))
    for prefix in ("X-Amz", "X-Goog"):
        with suppress(KeyError, ValueError, OverflowError):
            signed_at = datetime.fromisoformat(query[f"{prefix}-Date"]).timestamp()
            return signed_at + (lifetime or int(query[f"{prefix}-Expires"]))
    return None
