"""Repairs an origin's headers and trailers, so that every client reads them, and reads them alike.

An answer may change HTTP version on its way, and HTTP/2 clients refuse much that HTTP/1 allows.
"""

from collections.abc import Iterable

from holdshort.request.http import Headers
from holdshort_addons.engine import heads

MAX_ANSWER_HEAD_BYTES = 300 << 10
"""curl's limit. Chromium's is a little lower."""

_TOKEN = frozenset(heads.TOKEN_BYTES.decode())
_CONTROLS_TO_SPACES = {code: " " for code in (*range(0x20), 0x7F) if code != ord("\t")}
_NOT_TRAILERS = (*heads.HOP_BY_HOP, "content-length")


def clean_text(text: str) -> str:
    """Raises ValueError for the two characters that curl and browsers refuse too."""
    if not text.isprintable():
        if "\0" in text or "\n" in text:
            raise ValueError("NUL or a line break")
        text = text.translate(_CONTROLS_TO_SPACES)
    return text.strip(" \t")


def clean_headers(fields: Iterable[tuple[str, str]]) -> Headers:
    """Drops fields that an HTTP/2 client would refuse by name. Raises ValueError."""
    return tuple(
        [
            (name, clean_text(value))
            for name, value in fields
            if name and _TOKEN.issuperset(name) and name.lower() != "te"
        ]
    )


def clean_trailers(fields: Headers) -> Headers:
    """Holdshort's own go too: gRPC reads "not sent" from trailers. Raises ValueError."""
    return heads.without_prefix(heads.without(clean_headers(fields), *_NOT_TRAILERS), "holdshort-")


def with_one_length(headers: Headers, method: str, status: int) -> Headers:
    """Leaves at most one Content-Length, a plain number. Raises ValueError if it is in doubt."""
    match heads.values(headers, "content-length"):
        case []:
            return headers
        case [digits] if digits.isdecimal() and str(int(digits)) == digits and status != 204:
            return headers
    items = [item.removeprefix("+") for item in heads.tokens(headers, "content-length")]
    lengths = {int(item) if item.isdecimal() else None for item in items}
    others = heads.without(headers, "content-length")
    if len(lengths) == 1 and None not in lengths and status != 204:
        return (*others, ("Content-Length", str(lengths.pop())))
    if lengths and not heads.is_bodiless(method, status):
        raise ValueError("unusable Content-Length")
    return others
