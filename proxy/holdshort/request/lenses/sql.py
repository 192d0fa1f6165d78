"""SQL sent over HTTP: finds the statements in a request."""

from collections.abc import Iterator
from typing import Any

from holdshort.request.action import Action
from holdshort.request.formats.ambiguity import pairs_of
from holdshort.request.formats.choice import FORM
from holdshort.request.formats.limits import check_size
from holdshort.request.lenses.common import QueryNames, bounded, doubtful, unproved, whole_query
from holdshort.request.parsed import Parsed
from holdshort.request.scanning import Pattern

MAX_SQL_BYTES = 64 << 10
"""Of all the statements in one request."""

_SURE_NAMES = frozenset({"sql", "sqls", "sql_text", "sqltext", "statement", "statements", "stmt"})
FIELD_NAMES = _SURE_NAMES | {"query", "queries", "querystring", "query_string", "q", "command"}
_SURE_IN_URL = QueryNames(*_SURE_NAMES)
# Where APIs nest their statements. Elsewhere, a field named `query` is data.
_WRAPPERS = frozenset({"requests", "batch", "steps", "configuration", "transaction", "args"})
_TEXT_TYPES = ("", "text/plain", "application/sql", "text/sql", "text/x-sql", FORM)
_OPENING = Pattern(
    r"(?is)^(?:[\s(;]|\xef\xbb\xbf|--[^\n]*\n|#[^\n]*\n|/\*.*?\*/)*"
    r"(?:select\b.*\bfrom|select\b.*;|with\b.*\bas\s*\(|(?:insert|replace|merge)\b.*\binto"
    r"|update\b.*\bset|delete\b.*\bfrom|drop|truncate|alter|grant\b.*\bto|revoke\b.*\bfrom"
    r"|(?:begin|start|set|use|create|explain|show)\b.*[;\s](?:drop|delete|update|truncate))"
    r"(?:\W|$)"
)


def recognises(parsed: Parsed, segments: list[str]) -> bool:
    request = parsed.request
    if request.method == "GET" and not (request.body or _SURE_IN_URL.may_be_in(parsed)):
        return False
    texts = list(_in_body(parsed)) if request.body else []
    if "?" in request.target:
        # In the URL of a GET, `q` and `query` are someone's search.
        names = _SURE_NAMES if request.method == "GET" else FIELD_NAMES
        texts += _named(whole_query(parsed).value, names)
    texts = [text for text in texts if _OPENING.search(text[:MAX_SQL_BYTES].encode())]
    if not texts:
        return False
    from holdshort.request.lenses.sql_statements import is_sql
    from holdshort.request.lenses.sql_syntax import Parser

    parser = Parser()
    return sum(map(len, texts)) > MAX_SQL_BYTES or any(is_sql(parser, text) for text in texts)


def read(parsed: Parsed, method: str, segments: list[str]) -> list[Action]:
    actions = parsed.once(_actions)
    return actions if method in ("GET", "HEAD", "POST") else unproved(actions)


def read_statements(*texts: str) -> list[Action]:
    """At least one action a text, in any dialect or PartiQL. They share one set of limits."""
    from holdshort.request.lenses.sql_statements import statement_actions
    from holdshort.request.lenses.sql_syntax import Parser

    check_size(sum(map(len, texts)), MAX_SQL_BYTES)
    parser = Parser()
    return bounded(action for text in texts for action in statement_actions(parser, text))


def _actions(parsed: Parsed) -> list[Action]:
    in_url = list(_named(whole_query(parsed).value, FIELD_NAMES))
    in_body = list(_in_body(parsed)) if parsed.content else []
    is_text = bool(parsed.content) and _is_text(parsed)
    if in_url and is_text:
        # ClickHouse joins the two, and an INSERT's rows may follow it in the body.
        is_insert = in_url[0].lstrip()[:6].lower() == "insert" and len(in_url) == 1
        are_rows = is_insert and ";" not in in_body[0] and not _OPENING.search(in_body[0].encode())
        in_body = [] if are_rows else [f"{in_url[-1]}\n{in_body[0]}", *in_body]
    texts = list(dict.fromkeys(in_url + in_body))
    actions = read_statements(*texts) if texts else []
    if actions and parsed.content and not is_text:
        if parsed.body.problem:
            actions.append(doubtful(parsed.body.problem))
        elif parsed.body.ambiguous & FIELD_NAMES:
            actions.append(doubtful("The request gives its SQL more than once."))
        elif not in_body:
            actions.append(doubtful("The SQL is in the URL, and the body holds something else."))
    return actions


def _in_body(parsed: Parsed) -> Iterator[str]:
    if _is_text(parsed):
        yield parsed.content[: MAX_SQL_BYTES * 4 + 4].decode(errors="replace")
    value = parsed.body.value
    # rqlite takes a bare list of statements.
    yield from _texts(value) if isinstance(value, list) else _named(value, FIELD_NAMES)


def _is_text(parsed: Parsed) -> bool:
    """curl labels any text as a form."""
    if parsed.media_type not in _TEXT_TYPES:
        return False
    first_name = parsed.content.partition(b"=")[0]
    if first_name.lstrip()[:1] in (b"{", b"["):
        return bool(parsed.body.problem)
    is_form = parsed.media_type in ("", FORM) and not parsed.body.problem
    return not is_form or any(mark in first_name for mark in b" \t\r\n(/;")


def _named(value: Any, names: frozenset[str]) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _named(item, names)
    for key, item in pairs_of(value):
        if key.casefold() in names:
            yield from _texts(item)
        elif key.casefold() in _WRAPPERS:
            yield from _named(item, names)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            # A statement may be a list of its text and then its parameters.
            yield from _texts(item[:1] if isinstance(item, list) else item)
    else:
        yield from _named(value, FIELD_NAMES)
