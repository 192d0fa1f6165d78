"""Bearer tokens, and what a JWT says about whose it is."""

import base64
from contextlib import suppress
from dataclasses import dataclass, field

import re2

from holdshort.request.fingerprint.fields import members
from holdshort.request.fingerprint.outline import Outline
from holdshort.request.http import Request

_LONGEST_JWT = 16 << 10
_JWT = re2.compile(r"([\w-]+)\.([\w-]+)\.[\w-]{1,1000}")
_TIMES = frozenset({"iat", "nbf", "exp", "auth_time"})
# The last three are Microsoft's.
_NONCES = frozenset({"jti", "nonce", "at_hash", "uti", "aio", "rh"})


@dataclass(frozen=True, slots=True)
class Bearer:
    scheme: str
    """With the user's name, where the token is sent as a password, as git sends it."""
    token: str = field(repr=False)


def bearer_of(request: Request) -> Bearer | None:
    if len(values := request.values("authorization")) != 1:
        return None
    scheme, _, token = values[0].partition(" ")
    if scheme.lower() in ("bearer", "token"):
        return Bearer(scheme, token)
    if scheme.lower() == "basic":
        with suppress(ValueError):
            user, colon, token = base64.b64decode(token, validate=True).decode().partition(":")
            return Bearer(f"{scheme} {user}{colon}", token)
    return None


def outline(token: str) -> Outline:
    return claims_of(token) or token


def claims_of(token: str) -> Outline | None:
    """A JWT's header and claims, less its times and nonces. None if that names nobody.

    The signature is left to the origin, which refuses a forgery or else believes these claims.
    """
    if len(token) > _LONGEST_JWT or not (token.isascii() and (found := _JWT.fullmatch(token))):
        return None
    header, claims = _object(found[1]), _object(found[2])
    # With no subject, the origin may well find the account by the token's id.
    names_someone = "sub" in claims or ("iss" in claims and _NONCES.isdisjoint(claims))
    if "alg" not in header or not names_someone:
        return None
    return (
        tuple(sorted(pair for pair in header.items() if pair[0] != "nonce")),
        tuple(sorted(pair for pair in claims.items() if pair[0] not in _TIMES | _NONCES)),
    )


def _object(segment: str) -> dict[str, str]:
    try:
        text = base64.urlsafe_b64decode(segment + "==").decode()
    except ValueError:
        return {}
    return {name: text[start:end] for name, (start, end) in members(text).items()}
