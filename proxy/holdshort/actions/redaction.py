"""Takes the credentials out of a request, and nothing else.

Two promises pull against each other here: no credential is kept or shown, and the approver sees
what will leave. So each credential is replaced where it stands, and all else is left as sent.
"""

import binascii
import codecs
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from holdshort.actions.credential_fields import body_spans, embedded_spans, query_spans
from holdshort.actions.credential_names import is_credential_name
from holdshort.actions.echoes import Echoes
from holdshort.actions.encoding import Unreadable, decoded_body
from holdshort.actions.request import Request
from holdshort.actions.scanning import Pattern, Span
from holdshort.actions.shown import Shown
from holdshort.actions.token_shapes import token_spans

REDACTED = b"[redacted]"

_SCHEME = Pattern(r"^\s*[A-Za-z][A-Za-z0-9-]{1,23} +")
_COOKIE = Pattern(r"(?:^|;) *(?:[^=;]*=([^;=][^;]*)|[^=;]{1,20}=|([^;]+))")
# ASCII written as UTF-16, in either byte order, inside something else such as a multipart body.
_WIDE_RUN = Pattern(r"(?:[\t-~]\x00){15,}[\t-~]")
_WIDE_CODECS = (
    ("utf-32-le", codecs.BOM_UTF32_LE, (False, True, True, True)),
    ("utf-32-be", codecs.BOM_UTF32_BE, (True, True, True, False)),
    ("utf-16-le", codecs.BOM_UTF16_LE, (False, True, False, True)),
    ("utf-16-be", codecs.BOM_UTF16_BE, (True, False, True, False)),
)


def show(request: Request) -> Shown:
    """Raises BodyNeeded if the body has not been read. A large body takes seconds."""
    credentials = list(_credentials(request))
    echoes = Echoes(credentials)
    body, unreadable = b"", None
    try:
        body = _redact_body(decoded_body(request), request.header("content-type"), credentials)
    except Unreadable as error:
        unreadable = str(error)
    return Shown(
        method=request.method,
        url=request.origin
        + _redact_text(request.target, query_spans(_raw(request.target)), echoes),
        headers=tuple(
            (name, _redact_text(value, _header_spans(name, _raw(value)), echoes))
            for name, value in request.headers
        ),
        body=body,
        size=len(request.content),
        unreadable=unreadable,
    )


def redact_target(request: Request) -> str:
    """The path and query, as `show` gives them. Needs no body."""
    echoes = Echoes(secret for secret in _credentials(request) if len(secret) < len(request.target))
    return _redact_text(request.target, query_spans(_raw(request.target)), echoes)


def _credentials(request: Request) -> Iterator[bytes]:
    """Those in the headers and the query."""
    for name, text in request.headers:
        value = _raw(text)
        with suppress(Unreadable, binascii.Error):
            for start, end in _header_spans(name, value):
                yield value[start:end]
                if value[:start].strip().lower() == b"basic":
                    yield from binascii.a2b_base64(value[start:end] + b"==").split(b":", 1)
    target = _raw(request.target)
    yield from (target[start:end] for start, end in query_spans(target))


def _header_spans(name: str, value: bytes) -> Iterator[Span]:
    name = name.lower()
    if name == "cookie":
        yield from chain.from_iterable(_COOKIE.spans(value))
    elif value and is_credential_name(_raw(name), envelope=True):
        scheme = _SCHEME.search(value.rstrip()) if name.endswith("authorization") else None
        yield scheme[1] if scheme else 0, len(value)


def _redact_text(text: str, known: Iterable[Span], echoes: Echoes) -> str:
    data = _raw(text)
    try:
        spans = [*known, *embedded_spans(data), *token_spans(data), *echoes.spans(data)]
    except Unreadable:
        return REDACTED.decode()
    return _blank(data, spans).decode("latin-1") if spans else text


def _redact_body(body: bytes, content_type: str, credentials: list[bytes]) -> bytes:
    content_type = content_type.lower()
    is_wide = False
    if codec := _wide_codec(body):
        whole = len(body) - len(body) % len(" ".encode(codec))
        with suppress(UnicodeError):
            text = body[:whole].decode(codec, "surrogatepass").encode(errors="surrogatepass")
            text = _blank(text, _spans(text, content_type, credentials))
            body = text.decode(errors="surrogatepass").encode(codec, "surrogatepass") + body[whole:]
            is_wide = True
    # Also after the above: the origin may not agree that the body is wide.
    body = _blank(body, _spans(body, content_type, credentials))
    return body if is_wide or b"\0" not in body else _redact_wide_runs(body, credentials)


def _spans(body: bytes, content_type: str, credentials: list[bytes]) -> list[Span]:
    fields = list(body_spans(body, content_type))
    echoes = Echoes(chain(credentials, (body[start:end] for start, end in fields[:100])))
    return [*fields, *token_spans(body), *echoes.spans(body)]


def _wide_codec(body: bytes) -> str | None:
    nuls = tuple(byte == 0 for byte in body[:4])
    fitting = (name for name, bom, gaps in _WIDE_CODECS if body.startswith(bom) or nuls == gaps)
    return next(fitting, None)


def _redact_wide_runs(body: bytes, credentials: list[bytes]) -> bytes:
    echoes = Echoes(credentials)
    spans = []
    for at, until in _WIDE_RUN.extents(body):
        text = body[at:until:2]
        found = chain(embedded_spans(text), token_spans(text), echoes.spans(text))
        spans += [(at + 2 * start, at + 2 * end - 1) for start, end in found]
    return _blank(body, spans, REDACTED.decode().encode("utf-16-le")[:-1])


def _blank(data: bytes, spans: list[Span], mark: bytes = REDACTED) -> bytes:
    if not spans:
        return data
    view, at = memoryview(data), 0
    pieces: list[memoryview | bytes] = []
    for start, end in sorted(spans):
        if start > at or not pieces:
            # Quotes keep JSON valid where the credential was a bare number.
            is_bare = data[max(start - 16, 0) : start].rstrip().endswith(b'":')
            pieces += [view[at:start], b'"%s"' % mark if is_bare else mark]
        at = max(at, end)
    return b"".join([*pieces, view[at:]])


def _raw(text: str) -> bytes:
    return text.encode("latin-1", "backslashreplace")
