"""A request's query and body as fields, each parsed when first asked for."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

from holdshort.request.action import Fields
from holdshort.request.formats import aws_chunked
from holdshort.request.formats.ambiguity import AmbiguousObject, pairs_of
from holdshort.request.formats.choice import (
    KUBERNETES,
    OPAQUE,
    is_opaque,
    is_yaml_type,
    media_type_of,
    read_body,
)
from holdshort.request.formats.encoding import (
    MAX_DECODED_BYTES,
    InflatesTooFar,
    Unreadable,
    codings,
    decoded_body,
)
from holdshort.request.formats.form import read_form
from holdshort.request.formats.json_body import looks_like_json, read_json
from holdshort.request.http import Request

TOO_LARGE = "The body is too large to read"


class Parsed:
    """`content`, `body` and `params` raise BodyUnread, or Unreadable past a limit."""

    __slots__ = ("_results", "request", "trusts_json")

    def __init__(self, request: Request, *, trusts_json: bool = False) -> None:
        self.request = request
        self.trusts_json = trusts_json
        """Whether the origin is known never to read a body labelled JSON as a form."""
        self._results: dict[Callable[[Parsed], Any], Any] = {}

    @property
    def media_type(self) -> str:
        """In lower case, without parameters."""
        return self.once(_media_type)

    @property
    def content(self) -> bytes:
        """The body, with its Content-Encoding and aws-chunked framing undone."""
        return self.once(_content)

    @property
    def opening(self) -> bytes:
        """The start of a large body's content, or all of any other's."""
        return self.once(_opening)

    @property
    def sample(self) -> "Parsed":
        """Itself, or for a large body, the same request with only the body's start.

        That tells what kind of body it is. Raises Unreadable if the rest could have fields.
        """
        return self.once(_sample) if self.request.large_body else self

    @property
    def for_lenses(self) -> "Parsed":
        """Itself, but with no fields in YAML or protobuf.

        No lens's protocol is spoken in those, so its origin would make something else of the
        bytes. `DROP TABLE a /*: 1\\nquery: SELECT 1\\nb: c*/` is YAML, and it is SQL too.
        """
        is_foreign = is_yaml_type(self.media_type) or self.media_type == KUBERNETES
        return _without_fields(self) if is_foreign else self

    @property
    def query(self) -> Fields:
        try:
            return self.once(_query)
        except Unreadable as error:
            return Fields(problem=str(error))

    @property
    def body(self) -> Fields:
        return self.once(_body)

    @property
    def params(self) -> Fields:
        """The query and the body together. A name in both is ambiguous."""
        return self.once(_params)

    def once[T](self, function: "Callable[[Parsed], T]") -> T:
        """`function(self)`, computed at most once, even if it raises Unreadable."""
        if function not in self._results:
            try:
                self._results[function] = function(self)
            except Unreadable as error:
                self._results[function] = Unreadable(*error.args)
        result = self._results[function]
        if isinstance(result, Unreadable):
            # A new one each time: a kept traceback would tie the body into a reference cycle.
            raise Unreadable(*result.args)
        return cast(T, result)


def query_bytes(request: Request) -> bytes:
    try:
        return request.query.encode("latin-1")
    except UnicodeEncodeError:
        return request.query.encode(errors="replace")


def inflated_size(request: Request, most: int) -> int:
    """How large the decompressed body is: 0 if it is broken, and not exact once past `most`."""
    limit = min(most, MAX_DECODED_BYTES)
    try:
        return len(decoded_body(_unframed(request), limit))
    except InflatesTooFar:
        return limit + 1
    except Unreadable:
        return 0


def _media_type(parsed: Parsed) -> str:
    return media_type_of(parsed.request.header("content-type"))


def _content(parsed: Parsed) -> bytes:
    request = parsed.request
    if request.large_body:
        raise Unreadable(f"{TOO_LARGE}, and the policy needs all of it.")
    return decoded_body(_unframed(request))


def _unframed(request: Request) -> Request:
    if request.content and aws_chunked.is_framed(request):
        return request.with_body(aws_chunked.unframe(request.content))
    return request


def _opening(parsed: Parsed) -> bytes:
    request = parsed.request
    if not (large := request.large_body):
        return parsed.content
    if codings(request):
        raise Unreadable(f"{TOO_LARGE}, and it is compressed.")
    if aws_chunked.is_framed(request):
        return aws_chunked.unframe_start(large.opening)
    return large.opening


def _sample(parsed: Parsed) -> Parsed:
    request, opening = parsed.request, parsed.opening
    if not is_opaque(opening, parsed.media_type, request.values("content-type")):
        raise Unreadable(f"{TOO_LARGE}, and an origin could read it as JSON, a form or XML.")
    # The opening has no framing left to undo.
    headers = tuple(each for each in request.headers if each[0].lower() not in aws_chunked.HEADERS)
    return Parsed(replace(request, headers=headers, body=opening))


def _without_fields(parsed: Parsed) -> Parsed:
    body = parsed.request.body
    if not (body and isinstance(body, bytes)):
        return parsed
    if looks_like_json(parsed.content) and not parsed.body.problem:
        return parsed
    other = Parsed(parsed.request)
    other._results[_body] = OPAQUE
    return other


def _query(parsed: Parsed) -> Fields:
    return read_form(query_bytes(parsed.request)) if parsed.request.query else Fields()


def _body(parsed: Parsed) -> Fields:
    content = parsed.sample.content
    # No origin takes a JSON message for a form, so "&type=" in its text is only text.
    if parsed.request.is_websocket_message and looks_like_json(content):
        return read_json(content)
    types = parsed.request.values("content-type")
    return read_body(content, parsed.media_type, types, trusts_json=parsed.trusts_json)


def _params(parsed: Parsed) -> Fields:
    body, query = parsed.body, parsed.once(_query)
    if not query.value:
        return body
    ambiguous = query.ambiguous | body.ambiguous
    if not isinstance(body.value, dict):
        return Fields(query.value, ambiguous, "The body is not an object, so it has no names.")
    ambiguous |= set(map(str.lower, query.value)) & set(map(str.lower, body.value))
    value = query.value | body.value
    if ambiguous:
        value = AmbiguousObject(value, [*pairs_of(query.value), *pairs_of(body.value)])
    return Fields(value, ambiguous, body.problem, body.disputed)
