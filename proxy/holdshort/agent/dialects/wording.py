"""What a dialect decides about a reply."""

from dataclasses import dataclass

import orjson

from holdshort.core.gate.refusal import Refusal
from holdshort.request.http import Headers


@dataclass(frozen=True, slots=True)
class Wording:
    content_type: str
    body: bytes
    headers: Headers = ()
    in_band: bool = False
    """Send it with status 200, because this protocol reports failures in the body or headers."""


def as_json(value: object) -> Wording:
    return Wording("application/json", orjson.dumps(value))


def error_code(refusal: Refusal) -> str:
    return f"holdshort_{refusal.status}"


def error_type(refusal: Refusal) -> str:
    return f"Holdshort{refusal.status.title()}"
