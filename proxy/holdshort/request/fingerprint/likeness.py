"""Hashes that match two requests which differ only in their bodies.

Bodies are compared in their redacted form, so the redacted values are hashed separately.
"""

from contextlib import suppress
from dataclasses import dataclass

from holdshort.request.fingerprint import envelope
from holdshort.request.fingerprint.bodies import varying_fields
from holdshort.request.fingerprint.fields import token
from holdshort.request.fingerprint.outline import digest
from holdshort.request.fingerprint.varies import Varies
from holdshort.request.formats import aws_chunked
from holdshort.request.http import Request
from holdshort.request.values import Incomparable, ValuePath, format_of, values_of

NOTHING_HIDDEN = ""
UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Likeness:
    envelope: str
    """A keyed hash of all that the fingerprint covers but the body."""
    hidden: str
    """A keyed hash of the redacted values and their places, or one of the two marks above."""
    varying: frozenset[ValuePath] = frozenset()
    """Where the body has a value that only names this try, such as a JSON-RPC id."""


def likeness(
    request: Request, shown: bytes, agent: str, key: bytes, varies: Varies, identity: str | None
) -> Likeness | None:
    """`shown` is its redacted body. None if no such body can be compared."""
    content_type = request.header("content-type")
    # An encoding has room for bytes that are no part of what it decodes to.
    if request.header("content-encoding") or aws_chunked.is_framed(request):
        return None
    try:
        format_of(request.content[:1024], content_type)
    except Incomparable:
        return None
    rest = digest(key, "envelope v1", envelope(request, agent, varies, identity))
    hidden, varying = (
        NOTHING_HIDDEN if shown == request.content else UNKNOWN,
        frozenset[ValuePath](),
    )
    with suppress(Incomparable):
        if hidden == UNKNOWN or varies.fields or varies.lenses:
            real = values_of(request.content, content_type)
            named = varying_fields(request, varies)
            varying = frozenset(
                leaf.path for leaf in real.leaves if leaf.path in named and token(leaf.text) == ()
            )
        if hidden == UNKNOWN:
            visible = values_of(shown, content_type).with_any(varying)
            unseen = sorted(map(ascii, real.with_any(varying).leaves - visible.leaves))
            hidden = digest(key, "hidden v1", tuple(unseen)) if unseen else NOTHING_HIDDEN
    return Likeness(rest, hidden, varying)
