"""GraphQL over HTTP: finds each document in a request, and what goes with it."""

from collections.abc import Iterator
from functools import cached_property
from hashlib import sha256
from itertools import product
from typing import TYPE_CHECKING, Any

from holdshort.request.action import MAX_ACTIONS, Action, Fields
from holdshort.request.effect import Effect
from holdshort.request.formats.ambiguity import AmbiguousObject, Pairs, pairs_of, readings
from holdshort.request.formats.json_body import read_json
from holdshort.request.formats.limits import MAX_FIELDS, check_count, check_size
from holdshort.request.lenses.common import (
    QueryNames,
    bounded,
    doubtful,
    listed,
    shown,
    unproved,
    whole_query,
)
from holdshort.request.parsed import Parsed
from holdshort.request.redaction.credential_fields import is_credential_name
from holdshort.request.scanning import Pattern

if TYPE_CHECKING:
    from holdshort.request.lenses.graphql_document import Documents

MAX_DOCUMENT_BYTES = 1 << 20
"""Of all the documents in one request."""

_MOST_REPEATS = 100
_STORED = ("documentId", "doc_id", "queryId", "id")
_OWN_KEYS = {"query", "operationName", "variables", "extensions", *_STORED}
# Clients add these to the URL to tell calls apart in logs.
_LABELS = {"op", "opname", "operation", "_"}
_ENDPOINTS = ("graphql", "graphql.json", "gql")
_TELLING = QueryNames("query", "extensions")
_MEDIA_TYPE = "application/graphql"
_OPENING = Pattern(
    r'^(?:[\s,]|\xef\xbb\xbf|#[^\r\n]*[\r\n])*(?:[{"]|(?:query|mutation|subscription|fragment)\b[^{]*\{)'
)

_REPEATED = "The GraphQL request gives a part of itself twice, or in another letter case."
_FOREIGN = "The request has fields that are not GraphQL's."


def recognises(parsed: Parsed, segments: list[str]) -> bool:
    request = parsed.request
    if not (request.body or _TELLING.may_be_in(parsed)):
        return False
    at_endpoint = bool(segments) and segments[-1].lower() in _ENDPOINTS
    if request.body and (at_endpoint or parsed.media_type == _MEDIA_TYPE):
        return True
    carriers = [whole_query(parsed).value, *(_messages(parsed) if request.body else ())]
    if not any(map(_looks_like_graphql, carriers)):
        return False
    if request.body is None:
        return True
    # Search boxes and metrics APIs have a `query` too.
    actions = parsed.once(_actions)
    return not any(action.doubt for action in actions) or any(
        action.operation and action.effect is not Effect.READ for action in actions
    )


def read(parsed: Parsed, method: str, segments: list[str]) -> list[Action]:
    actions = parsed.once(_actions)
    return actions if method in ("GET", "HEAD", "POST") else unproved(actions)


def _looks_like_graphql(message: Any) -> bool:
    texts = (text for text in readings(message, "query") if isinstance(text, str))
    return any(_OPENING.search(text.encode()) for text in texts) or any(_hashes(message))


def _actions(parsed: Parsed) -> list[Action]:
    return bounded(_read_request(parsed))


def _read_request(parsed: Parsed) -> Iterator[Action]:
    in_url = [
        (name, value)
        for name, value in pairs_of(whole_query(parsed).value)
        if name not in _LABELS and not is_credential_name(name.encode(), envelope=True)
    ]
    messages = _messages(parsed) if parsed.content else []
    if not parsed.content:
        if not any(name.casefold() in map(str.casefold, _OWN_KEYS) for name, _ in in_url):
            return
        messages = [{}]
    elif parsed.media_type != _MEDIA_TYPE and parsed.body.problem:
        yield doubtful(parsed.body.problem)
    elif not messages or not all(isinstance(message, dict) for message in messages):
        yield doubtful("The body is not a GraphQL request.")
    check_count(len(messages), MAX_ACTIONS, "actions")
    check_count(len(messages) * len(in_url), MAX_FIELDS, "fields")
    calls = _Calls(parsed.body.ambiguous)
    for message in messages or [{}]:
        yield from calls.read([*in_url, *pairs_of(message)])


def _messages(parsed: Parsed) -> list[Any]:
    """The body's GraphQL requests: one, or those of a batch."""
    body = parsed.body
    if parsed.media_type == _MEDIA_TYPE and body.problem:
        check_size(len(parsed.content), MAX_DOCUMENT_BYTES)
        return [{"query": parsed.content.decode(errors="replace")}]
    if parsed.media_type != "multipart/form-data" or not readings(body.value, "operations"):
        return listed(body.value)
    # An upload: `operations` is the request, and `map` says which variables the files fill.
    rest = [(key, value) for key, value in pairs_of(body.value) if not _is_upload_part(key, value)]
    texts = readings(body.value, "operations")
    if len(texts) > 1 or not _maps_only_variables(body.get("map")):
        rest.append(("map", None))
    messages = [message for text in texts for message in listed(_decoded(text).value)]
    check_count(len(messages) * len(rest), MAX_FIELDS, "fields")
    return [AmbiguousObject({}, [*pairs_of(message), *rest]) for message in messages]


def _is_upload_part(name: str, value: Any) -> bool:
    is_file = isinstance(value, dict) and isinstance(value.get("size"), int)
    return name in ("operations", "map") or (is_file and name.lower() not in _OWN_KEYS)


def _maps_only_variables(text: Any) -> bool:
    places = _decoded(text)
    paths = (path for _, paths in pairs_of(places.value) for path in listed(paths))
    return not places.problem and all(
        str(path).lstrip("0123456789.").startswith("variables.") for path in paths
    )


def _decoded(value: Any) -> Fields:
    """A URL or a form gives as JSON text what a JSON body gives as an object."""
    if isinstance(value, str):
        return read_json(value.encode()) if value else Fields(None)
    return Fields(value)


def _hashes(message: Any) -> Iterator[Any]:
    for extensions in readings(message, "extensions"):
        if not isinstance(extensions, str) or extensions.lstrip().startswith("{"):
            for stored in readings(_decoded(extensions).value, "persistedQuery"):
                yield from readings(stored, "sha256Hash") or ["unknown"]


class _Calls:
    """Reads the messages of one request, under one allowance."""

    def __init__(self, ambiguous: frozenset[str]) -> None:
        self._ambiguous = ambiguous

    @cached_property
    def _documents(self) -> "Documents":
        from holdshort.request.lenses.graphql_document import Documents  # slow to import

        return Documents(MAX_DOCUMENT_BYTES)

    def read(self, pairs: Pairs) -> Iterator[Action]:
        message = AmbiguousObject({}, pairs)
        texts = [text for text in readings(message, "query") if text not in (None, "")]
        names = _distinct(readings(message, "operationName")) or [None]
        variables = [_decoded(each) for each in readings(message, "variables")] or [Fields()]
        if any(key not in _OWN_KEYS for key, _ in pairs):
            yield doubtful(_FOREIGN)
        if len(readings(message, "query")) > 1 or len(names) > 1 or len(variables) > 1:
            yield doubtful(_REPEATED)
        if any(each.problem or not isinstance(each.value, dict | None) for each in variables):
            yield doubtful("The GraphQL variables are not a JSON object.")
        yield from _stored(message, texts, variables[-1])
        for text, name, given in product(texts, names, variables):
            if not isinstance(text, str) or not isinstance(name, str | None):
                yield doubtful("The GraphQL query or operation name is not text.")
                continue
            known = given.value if isinstance(given.value, dict) else {}
            fields = Fields(known, given.ambiguous | self._ambiguous)
            check_count(len(fields.ambiguous), _MOST_REPEATS, "repeated names")
            yield from self._documents.actions(text, name or None, fields)


def _distinct(names: list[Any]) -> list[Any]:
    """Clients often repeat the operation's name in the URL."""
    return names[:1] if all(name == names[0] for name in names) else names


def _stored(message: Any, texts: list[Any], variables: Fields) -> Iterator[Action]:
    """An origin may run the document that it stores under an id, even if text comes with it."""
    digests = [sha256(text.encode()).hexdigest() for text in texts if isinstance(text, str)]
    ids = [*_hashes(message), *(each for key in _STORED for each in readings(message, key))]
    ids = [str(each) for each in ids if each is not None]
    if not ids and not texts:
        yield doubtful("The request has no GraphQL query.")
    for name in ids:
        if name.removeprefix("sha256:") not in digests:
            yield Action(
                operation=f"persisted.{name}",
                args=variables if isinstance(variables.value, dict) else Fields(),
                effect=Effect.WRITE,
                summary=f"Run the stored GraphQL operation {shown(name)}",
                doubt="The GraphQL operation is stored at the origin, so its text is unknown.",
            )
