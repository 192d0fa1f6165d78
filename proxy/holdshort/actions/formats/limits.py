"""How much is parsed. Past any of these, a body is unreadable."""

from holdshort.actions.encoding import Unreadable
from holdshort.base.units import format_size

MAX_DEPTH = 64
MAX_JSON_BYTES = 32 << 20
MAX_TEXT_BYTES = 8 << 20
"""Of a form or XML, which are slower to read than JSON."""
MAX_VALUES = 200_000
MAX_FIELDS = 10_000
"""In a form, a query or a multipart body."""


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise Unreadable(f"The request's fields are nested more than {MAX_DEPTH} deep.")


def check_count(count: int, most: int, what: str) -> None:
    if count > most:
        raise Unreadable(f"The request has more than {most:,} {what}.")


def check_size(size: int, most: int) -> None:
    if size > most:
        raise Unreadable(f"The body has more than {format_size(most)} to parse.")
