"""What the client returns. A newer Holdshort may add fields and values, so none is refused."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any, Self


class HoldshortError(Exception):
    """A call to the agent API failed, or was refused.

    `code` is the HTTP status, and `status` the Holdshort-Status. Each is None if none came.
    """

    def __init__(self, message: str, code: int | None = None, status: str | None = None) -> None:
        super().__init__(message)
        self.code, self.status = code, status


class Outcome(StrEnum):
    """Whether a request reached its origin. These four are all that there will be."""

    SENT = "sent"
    NOT_SENT = "not_sent"
    QUEUED = "queued"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True, kw_only=True)
class Response:
    """An origin's answer. Header names are in lower case, and the body is decompressed."""

    code: int
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    """What became of one request."""

    outcome: Outcome
    message: str
    status: str | None = None
    """The Holdshort-Status header. None unless Holdshort answered in the origin's place."""
    hold: str | None = None
    response: Response | None = None
    """Only `collect` gives this."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Document:
    raw: Mapping[str, Any] = field(repr=False, compare=False)
    """The whole JSON object, with the fields that have no attribute."""

    @classmethod
    def _of(cls, raw: Mapping[str, Any]) -> Self:
        known = {each.name: raw[each.name] for each in fields(cls) if each.name in raw}
        return cls(**known | {"raw": raw})


@dataclass(frozen=True, slots=True, kw_only=True)
class Gates(Document):
    guidance: str
    """Text for a system prompt."""
    gates: list[dict[str, Any]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict(Document):
    tier: int | str
    """0, 1, 2 or "deny"."""
    killed: bool = False
    effect: str | None = None
    rule: str | None = None
    message: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Hold(Document):
    id: str
    kind: str
    state: str
    message: str
    reason: str | None = None
    suggest: str | None = None
    answer: dict[str, Any] | None = None
    superseded_by: str | None = None

    @property
    def outcome(self) -> Outcome:
        if self.state in ("pending", "approved", "superseded"):
            return Outcome.QUEUED if self.raw.get("deliver") else Outcome.NOT_SENT
        if self.state in ("rejected", "expired", "withdrawn", "revoked", "answered", "closed"):
            return Outcome.NOT_SENT
        return Outcome.SENT if self.state == "sent" else Outcome.UNKNOWN
