"""Credentials in SQL: after words such as PASSWORD, and in columns with credential names.

SQL is searched, since it may lie in any text and be of any length. A literal that could itself be
SQL is only hidden if every dialect's tokenizer agrees on where it ends.
"""

from collections.abc import Iterator
from itertools import chain

from holdshort.request.redaction.credential_fields import (
    ANOTHER_FIELD,
    BODY_NAME,
    ENDING,
    is_credential,
)
from holdshort.request.redaction.text_secrets import RUNS
from holdshort.request.scanning import Pattern, Span

_AFTER_A_KEYWORD = Pattern(
    r"(?i)(?:password|secret|secret_access_key|credentials"
    r"|password\s+for\s+\S+\s*=|identified(?:\s+with\s+\S+)?\s+(?:by|as))"
    r"""\s*(?:[=(]\s*)?[en]?('(?:[^']|'')+'|\$\$[^$]+\$\$)"""
    r"""|identified(?:\s+with\s+\S+)?\s+by\s+("[^"]+"|[\w#$]+\s*(?:;|$))"""
)
# What may come before a column's literal: a function such as crypt(), and a prefix such as N.
_LEAD_IN = r"\s*(?:\w+\(\s*)?[EeNn]?"
_ASSIGNED = Pattern(
    rf"""(?i:\bset\s|\bwhere\s|\band\s|,)\s*(?:\w+\.)?["`\[]?({BODY_NAME})["`\]]?\s*="""
    rf"{_LEAD_IN}('(?:[^']|'')+')"
)
# Up to the first row, as in `(name, password) VALUES (` and `SET (name, password) = (`.
_NAMES = r"""[\w\s,."`\[\]]*"""
_COLUMNS = Pattern(rf"\({_NAMES}{ENDING}{_NAMES}\)\s*(?i:values?|=)\s*\(")
_IN_A_ROW = Pattern(r"""(?s)'(?:[^'\\]|\\.|'')*'|"[^"]*"|\$\$[^$]*\$\$|[()\[\],]""")
_BEFORE_A_VALUE = Pattern(_LEAD_IN)
_NEXT_ROW = Pattern(r"^\s*,\s*\(")
_NEAR = 200
_ENDS_A_WORD = Pattern(r"""[\s;(),\\]|/\*""")


def sql_spans(text: bytes) -> Iterator[tuple[Span, bool]]:
    """Each with whether it could be SQL itself, if its first quote really closes a string."""
    in_columns = (
        literal
        for name, literal in chain(_assigned(text), _in_rows(text))
        if is_credential(name, text[slice(*_contents(text, literal))])
    )
    for literal in chain((each for (each,) in _AFTER_A_KEYWORD.spans(text)), in_columns):
        start, end = _contents(text, literal)
        if found := ANOTHER_FIELD.search(text[start:end]):
            end = start + found[0]
        if end > start and not RUNS.occurs(text[start:end]):
            yield (start, end), _ENDS_A_WORD.occurs(text[start:end])


def sql_literal_ends(text: bytes) -> set[int]:
    """Where the contents of a string end in every dialect. Raises Unreadable past a limit."""
    from holdshort.request.lenses.sql_syntax import splits

    found = [
        {word.end - 1 for words in split.statements for word in words if word.key in "'\""}
        for split in splits(text.decode("latin-1"))
    ]
    return set.intersection(*found)


def _contents(text: bytes, literal: Span) -> Span:
    start, end = literal
    if text[start] not in b"'\"$":
        return start, start + len(text[start:end].rstrip(b"; \t\r\n"))
    marks = 2 if text.startswith(b"$$", start) else 1
    return start + marks, end - marks


def _assigned(text: bytes) -> Iterator[tuple[bytes, Span]]:
    return ((text[slice(*name)], literal) for name, literal in _ASSIGNED.spans(text))


def _in_rows(text: bytes) -> Iterator[tuple[bytes, Span]]:
    """Each literal that is a column's value, with the column's name."""
    end = 0
    for head, rows in _COLUMNS.extents(text):
        if head < end:
            continue
        columns = text[head + 1 : rows].partition(b")")[0].split(b",")
        names = [each.strip().strip(b'"`[]') for each in columns]
        depth, column, value_start = 0, 0, rows
        for start, end in _IN_A_ROW.extents(text, rows - 1):
            token = text[start:end]
            depth += (token in b"([") - (token in b")]")
            if depth == 1 and token in b"(,":
                column, value_start = column + 1 if token == b"," else 0, end
            elif depth == 0 and token != b"," and not _NEXT_ROW.occurs(text[end : end + _NEAR]):
                break
            elif token[0] in b"'\"$" and column < len(names):
                is_near = start - value_start < _NEAR
                if is_near and _BEFORE_A_VALUE.matches(text[value_start:start]):
                    yield names[column], (start, end)
