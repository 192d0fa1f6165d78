"""Finds method overrides, such as `X-HTTP-Method-Override` or `_method=DELETE`."""

from collections.abc import Iterable, Iterator
from typing import Any

from holdshort.request.formats.ambiguity import pairs_of
from holdshort.request.formats.form import split_pairs
from holdshort.request.parsed import Parsed, query_bytes
from holdshort.request.scanning import Pattern

_HEADERS = frozenset({"x_http_method_override", "x_http_method", "x_method_override"})
_FIELDS = _HEADERS | {"_method", "__method", "_method_override", "_httpmethod", "$httpmethod"}
_VERBS = frozenset({"POST", "PUT", "PATCH", "DELETE"})
_WORD_OR_ESCAPE = Pattern(r"(?i:method)|%|\\u00")
# CGI and PHP turn each of these into an underscore.
_UNDERSCORES = str.maketrans("-. ", "___")


def overrides(parsed: Parsed, *, in_body: bool) -> list[str]:
    """Upper-cased, each once. With `in_body` it may raise BodyUnread or Unreadable."""
    request = parsed.request
    found = [
        value
        for name, value in request.headers
        if name[:1] in "xX" and "method" in name.lower() and _plain(name) in _HEADERS
    ]
    if "?" in request.target and _may_name_one(query := query_bytes(request)):
        pairs = split_pairs(query.replace(b";", b"&"))
        found += _named(pairs)
        # Meta's Graph API takes a bare `method`, which elsewhere is an ordinary parameter.
        found += [value for name, value in pairs if name == "method" and value.upper() in _VERBS]
    if in_body and request.content and _may_name_one(parsed.content):
        found += _named(pairs_of(parsed.body.value))
    if not found:
        return found
    methods = (method.strip().upper() for value in found for method in value.split(","))
    return list(dict.fromkeys(filter(None, methods)))


def _may_name_one(data: bytes) -> bool:
    """The word is there, or an escape or a wide encoding could hide it."""
    return bool(data) and (0 in data[:4] or _WORD_OR_ESCAPE.occurs(data))


def _named(pairs: Iterable[tuple[str, Any]]) -> Iterator[str]:
    for name, value in pairs:
        if _plain(name.partition("[")[0]) in _FIELDS or _plain(name.lstrip()) in _FIELDS:
            values = value if isinstance(value, list) else [value]
            yield from (item for item in values if isinstance(item, str))


def _plain(name: str) -> str:
    return name.lower().translate(_UNDERSCORES)
