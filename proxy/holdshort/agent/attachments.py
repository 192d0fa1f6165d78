"""Checks and builds the HTTP request that an agent attaches to a preflight or an approval.

Previews read the origin with it, so it is checked as strictly as a real request. Each check raises
ValueError.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode, urlsplit

import orjson
import re2

from holdshort.agent.call import AgentProblem
from holdshort.base.units import format_size
from holdshort.net.names import OWN_HOST
from holdshort.policy.policy import Policy
from holdshort.policy.schema.cases import WrittenRequest
from holdshort.request import values
from holdshort.request.formats.choice import FORM
from holdshort.request.http import Request

type Stated = Mapping[str, str | int] | None


_LONGEST_URL = 8000
_LONGEST_FIELD = 500
_MOST_HEADERS = 50
_LONGEST_HEADERS = 16_000
_TOO_LARGE = (
    f"The body is larger than {format_size(values.LARGEST)}. Just make the call: "
    "if it needs approval, it is held"
)
_TOKEN = re2.compile(r"[\w!#$%&'*+.^`|~-]{1,100}")
_CONTROL = re2.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_OF_THE_CONNECTION = frozenset(
    "connection content-length expect host keep-alive proxy-authorization proxy-connection te "
    "trailer transfer-encoding".split()
)


def method(text: str) -> str:
    if not _TOKEN.fullmatch(text) or text.upper() == "CONNECT":
        raise ValueError("must be an HTTP method, such as POST")
    return text.upper()


def url(text: str) -> str:
    if len(text) > _LONGEST_URL or not text.isprintable():
        raise ValueError(f"must have at most {_LONGEST_URL:,} characters, all of them printable")
    try:
        host = _bare(text).host
    except ValueError:
        raise ValueError("must be a whole URL, like https://example.com/path") from None
    if "@" in urlsplit(text).netloc:
        raise ValueError("must not have a user name or a password in it")
    if host == OWN_HOST:
        raise ValueError("is Holdshort's own, and calls to it are never held")
    return text


def headers(stated: Stated) -> Stated:
    if not stated:
        return None
    size = sum(len(name) + len(str(value)) for name, value in stated.items())
    if len(stated) > _MOST_HEADERS or size > _LONGEST_HEADERS:
        raise ValueError(
            f"takes at most {_MOST_HEADERS}, of {_LONGEST_HEADERS:,} characters in all"
        )
    for name, value in stated.items():
        if not _TOKEN.fullmatch(name) or _CONTROL.search(str(value)):
            raise ValueError("has a name that is no header's, or a value with a control character")
    if len({name.lower() for name in stated}) < len(stated):
        raise ValueError("gives a header twice")
    return stated


def check(url: str, stated: Stated, body: object) -> None:
    authority = _bare(url).authority
    if str(_lowered(stated).get("host", authority)).lower() != authority:
        raise ValueError("The Host header must be that of the URL. Leave it out")
    if len(body.encode() if isinstance(body, str) else orjson.dumps(body)) > values.LARGEST:
        raise ValueError(_TOO_LARGE)


def build(method: str, url: str, stated: Stated, body: Any, policy: Policy) -> Request:
    """Adds a Content-Type if the body has none, so that it is unambiguous. Raises AgentProblem."""
    request = replace(_bare(url), method=method)
    content_type = str(_lowered(stated).get("content-type", ""))
    if body is None or isinstance(body, str):
        content = (body or "").encode()
        implied = _type_of(content)
    elif isinstance(body, dict) and (
        content_type.lower().startswith(FORM)
        if content_type
        else policy.pack_index.takes_forms(request)
    ):
        content, implied = _form(body), FORM
    else:
        content, implied = orjson.dumps(body), "application/json"
    kept = [
        (name, str(value).strip().encode().decode("latin-1"))
        for name, value in (stated or {}).items()
        if name.lower() not in _OF_THE_CONNECTION
    ]
    if content and not content_type:
        kept.append(("Content-Type", implied))
    return replace(request, headers=(("Host", request.authority), *kept), body=content)


def _bare(url: str) -> Request:
    return WrittenRequest(url=url).build()


def _lowered(stated: Stated) -> dict[str, str | int]:
    return {name.lower(): value for name, value in (stated or {}).items()}


def _type_of(content: bytes) -> str:
    with suppress(values.Incomparable):
        if values.format_of(content, "") is values.BodyFormat.JSON:
            return "application/json"
    return FORM if re2.fullmatch(rb"[^\s=&<]+=\S*", content) else "text/plain"


def _form(fields: object) -> bytes:
    """Form-encode the fields. Nested names repeat, so the size is checked as it grows."""
    pieces, size = [], -1
    for name, value in _pairs(fields):
        pieces.append(urlencode({name: value}, safe="[]"))
        if (size := size + len(pieces[-1]) + 1) > values.LARGEST:
            raise AgentProblem(f"{_TOO_LARGE}.", 422)
    return "&".join(pieces).encode()


def _pairs(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    """Nested values are named as in `items[0][price]`."""
    if len(name) > _LONGEST_FIELD:
        raise AgentProblem(
            f"The body has a field whose name is over {_LONGEST_FIELD} characters.", 422
        )
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _pairs(item, f"{name}[{step}]" if name else str(step))
    elif value is not None:
        yield name, value if isinstance(value, str) else orjson.dumps(value).decode()
