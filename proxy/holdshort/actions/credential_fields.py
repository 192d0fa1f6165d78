"""Where the values of fields with credential names lie.

Bodies are searched, not parsed: the rest must stay byte for byte, and a body that does not parse
still holds its credentials. A span is one short scalar, and ends before anything that the origin
could take for another field.
"""

import codecs
from collections.abc import Iterator

from holdshort.actions.credential_names import BODY_NAME, is_credential_name, is_named
from holdshort.actions.scanning import Pattern, Span

MAX_CREDENTIAL_BYTES = 16 << 10
_MAX_PHRASE_BYTES = 128

_NAME = rf"{BODY_NAME}(?:\]|%5[Dd])?"
_NESTED_NAME = rf"[\w.%\[\]-]*{_NAME}"
_WORD = r"[\w.~%+/=:-]+"

# Each match has two groups: a name, then its value.
_JSON = Pattern(rf'[{{,]\s*"({_NESTED_NAME})"\s*:\s*(?:"((?:[^"\\]|\\.)*)|([0-9][0-9.]*))')
_FORM = Pattern(rf"(?:^|&)({_NESTED_NAME})=([^&\r\n]*)")
_XML = Pattern(
    rf"<(?:[\w.-]+:)?({BODY_NAME})(?:\s[^<>]*[^<>/])?\s*>(?:<!\[CDATA\[([^<\]]*)\]\]>|([^<]*))</"
)
_MULTIPART = Pattern(
    rf'(?i:\ncontent-disposition: *form-data; *name)="?({_NESTED_NAME})"?(?:;[^\n]*)?\r?\n'
    r"(?:[A-Za-z][^\n]*\n)*\r?\n([^\r\n]*)\r?\n--"
)
# In any text: a URL's parameter, and a quoted word as in an attribute or in JSON within a string.
_EMBEDDED = Pattern(
    rf"(?:[?&]|&amp;|\\u0026)({_NAME}|(?i:[\w-]*signature|sig))=({_WORD})"
    rf"""|({BODY_NAME})(?:\\*["'])? ?[:=] ?\\*["'](?:Bearer |Basic )?([\w.~%+/=:!#*^@-]+)\\*["']"""
    rf"|%22({BODY_NAME})%22%3A(?:\+|%20)?%22([\w.~-]+)%22"
)
_URL_PASSWORD = Pattern(r":(?://|\\/\\/)[\w.~%+-]*:([\w.~%+=:!*^$@-]+)@[\w\[]")
_ENCODED_URL_PASSWORD = Pattern(r"(?i)%3A%2F%2F[\w.~-]*%3A((?:[\w.~-]|%25)+)%40")
_CARD_CODE = Pattern(
    r"(?i)(?:\b|%20)(?:cv[cv]2?|security code)(?:[ +:]|%20|%3A|is){1,6}([0-9]{3,4})\b"
)
EMBEDDED_HINT = "|".join(
    pattern.source for pattern in (_EMBEDDED, _URL_PASSWORD, _ENCODED_URL_PASSWORD, _CARD_CODE)
)
"""Matches wherever `embedded_spans` could find anything."""

_ANOTHER_PARAMETER = Pattern(r"[&;][\w.%\[\]-]+=")
_ANOTHER_FIELD = Pattern(r"""[&;][\w.%\[\]-]+=|"\s*[,:}\]]|<[\w/]+>""")
_NO_SECRET = Pattern(r"(?i)\s*(?:true|false|null|none)?\s*")
# What a field named just "token" holds when it is the asset in a transfer.
_ASSET = Pattern(r"[A-Z]{2,6}|0x[0-9a-fA-F]{40}")


def body_spans(body: bytes, content_type: str) -> Iterator[Span]:
    opening = body.removeprefix(codecs.BOM_UTF8).lstrip()[:1]
    if opening in (b"{", b"["):
        yield from _values(_JSON, body, None if "json" in content_type else _ANOTHER_PARAMETER)
    elif opening == b"<" and "html" not in content_type:
        yield from _values(_XML, body, None if "xml" in content_type else _ANOTHER_FIELD)
    if "multipart/" in content_type:
        yield from _values(_MULTIPART, body, None)
    elif "urlencoded" in content_type or not (opening in b"{[<" or b" " in body):
        yield from _values(_FORM, body, _ANOTHER_FIELD)
    yield from embedded_spans(body)


def query_spans(target: bytes, named: frozenset[str]) -> Iterator[Span]:
    path, _, query = target.partition(b"?")
    start = len(path) + 1
    for parameter in query.replace(b";", b"&").split(b"&"):
        name, _, value = parameter.partition(b"=")
        if value and (_is_credential(name, value, envelope=True) or is_named(name, named)):
            yield start + len(name) + 1, start + len(parameter)
        start += len(parameter) + 1


def embedded_spans(text: bytes) -> Iterator[Span]:
    for name, value in _EMBEDDED.spans(text):
        if _is_credential(text[slice(*name)], text[slice(*value)], envelope=True):
            yield value
    for pattern in (_URL_PASSWORD, _ENCODED_URL_PASSWORD, _CARD_CODE):
        yield from (password for (password,) in pattern.spans(text))


def _values(pattern: Pattern, body: bytes, boundary: Pattern | None) -> Iterator[Span]:
    for name, (start, end) in pattern.spans(body):
        if boundary and (found := boundary.search(body[start:end])):
            end = start + found[0]
        if _is_credential(body[slice(*name)], body[start:end]):
            yield start, end


def _is_credential(name: bytes, value: bytes, *, envelope: bool = False) -> bool:
    if not is_credential_name(name, envelope=envelope) or len(value) > MAX_CREDENTIAL_BYTES:
        return False
    if len(value) > _MAX_PHRASE_BYTES and value.count(b" ") > 1:
        return False
    return not (_NO_SECRET.matches(value) or (name.lower() == b"token" and _ASSET.matches(value)))
