"""Limits on parsing. A body that exceeds one is unreadable."""

from dataclasses import dataclass

from holdshort.base.units import format_size
from holdshort.base.workers import pace
from holdshort.request.formats.encoding import Unreadable

MAX_DEPTH = 64
MAX_JSON_BYTES = 32 << 20
MAX_TEXT_BYTES = 8 << 20
"""Of a form, XML or YAML, which are slower to read than JSON."""
MAX_PROTOBUF_BYTES = 3 << 20
"""The most that a Kubernetes API server takes."""
MAX_VALUES = 200_000
MAX_FIELDS = 10_000
"""In a form, a query or a multipart body."""
MAX_ALIASED_VALUES = 10_000
MAX_ALIASED_BYTES = 1 << 20
"""What YAML's aliases repeat, in all."""


@dataclass(slots=True)
class ValueBudget:
    """A limit on values that several parses can share."""

    most: int = MAX_VALUES
    taken: int = 0

    def take(self) -> None:
        pace()
        self.taken += 1
        check_count(self.taken, self.most, "values")


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise Unreadable(f"The request's fields are nested more than {MAX_DEPTH} deep.")


def check_count(count: int, most: int, what: str) -> None:
    if count > most:
        raise Unreadable(f"The request has more than {most:,} {what}.")


def check_size(size: int, most: int) -> None:
    if size > most:
        raise Unreadable(f"The body has more than {format_size(most)} to parse.")
