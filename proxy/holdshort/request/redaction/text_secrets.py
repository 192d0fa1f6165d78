"""Credentials in lines of text: `.env` and INI files, commands, connection strings and SQL.

Such text may be run, so nothing is hidden that a shell or a database could take for a command.
"""

from collections.abc import Iterator

from holdshort.request.redaction.credential_fields import ANOTHER_FIELD, is_credential
from holdshort.request.redaction.credential_names import BODY_NAME
from holdshort.request.scanning import Pattern, Span

_VALUE = r"""("[^"\r\n]*"|'[^'\r\n]*'|[^\s"']\S*)"""
_NAME = rf"({BODY_NAME}|[A-Z0-9_]+_KEY)"
# A whole line, which may be commented out, an item of a list, or a line of a diff.
_LINE = Pattern(
    rf"""(?m)^[ \t#+-]*(?:(?:export|ENV|set) +)?["']?{_NAME}["']?"""
    rf"(?:[ \t]*=[ \t]*|:[ \t]+){_VALUE}(?:[ \t]+#.*|[ \t\r]*)$"
)
_WITHIN_A_LINE = Pattern(rf"""(?:^|[\s"';=]){_NAME}=("[^"\r\n]*"|'[^'\r\n]*'|[^\s"';&|<>]+)""")
_SQL = Pattern(
    r"(?i)(?:password|secret|secret_access_key|credentials"
    r"|password\s+for\s+\S+\s*=|identified(?:\s+with\s+\S+)?\s+(?:by|as))"
    r"""\s*(?:[=(]\s*)?[en]?('(?:[^']|'')+'|\$\$[^$]+\$\$)"""
    r"""|identified(?:\s+with\s+\S+)?\s+by\s+("[^"]+"|[\w#$]+\s*(?:;|$))"""
)

_RUNS = Pattern(r"\$\(|`")
_SHELL_ENDS_A_WORD = Pattern(r"""[\s;&|<>"']""")
# A variable, a template, a call, an argument, a type, a permission, or YAML's own marks.
_NO_VALUE = Pattern(
    r"\$[A-Za-z_]\w*|\$?[{\[].*|.*\$\{.*|[\w.]+[(\[](?:.*[)\]])?|[\w.]+[,)]|[|>][+-]?|\*[\w-]+"
    r"|(?i:str|string|bytes|int|bool|boolean|read|write|yes|no|on|off|nil|~);?"
)
_SQL_ENDS_A_WORD = Pattern(r"""[\s;(),\\]|/\*""")


def assignment_spans(text: bytes) -> Iterator[Span]:
    for pattern in (_LINE, _WITHIN_A_LINE):
        for name, (start, end) in pattern.spans(text):
            is_quoted = text[start] in b"\"'"
            span = (start + 1, end - 1) if is_quoted else (start, end)
            part = inert_part(text, span, is_quoted=is_quoted)
            if part and is_credential(text[slice(*name)], text[slice(*part)]):
                yield part


def inert_part(text: bytes, span: Span, *, is_quoted: bool) -> Span | None:
    """The start of a value, up to where it could be a command or another field."""
    start, end = span
    value = text[start:end]
    if _RUNS.occurs(value) or b"\n" in value:
        return None
    if _NO_VALUE.matches(value) and (not is_quoted or value.startswith((b"$", b"{{"))):
        return None
    if found := (ANOTHER_FIELD if is_quoted else _SHELL_ENDS_A_WORD).search(value):
        end = start + found[0]
    return (start, end) if end > start else None


def sql_spans(text: bytes) -> Iterator[tuple[Span, bool]]:
    """Each with whether it could be SQL itself, if its first quote really closes a string."""
    for ((start, end),) in _SQL.spans(text):
        literal = text[start:end]
        if literal[0] in b"'\"$":
            marks = 2 if literal.startswith(b"$$") else 1
            start, end = start + marks, end - marks
        else:
            end = start + len(literal.rstrip(b"; \t\r\n"))
        if found := ANOTHER_FIELD.search(text[start:end]):
            end = start + found[0]
        if end > start and not _RUNS.occurs(text[start:end]):
            yield (start, end), _SQL_ENDS_A_WORD.occurs(text[start:end])


def sql_literal_ends(text: bytes) -> set[int]:
    """Where the contents of a string end in every dialect. Raises Unreadable past a limit."""
    from holdshort.request.lenses.sql_syntax import splits

    found = [
        {word.end - 1 for words in split.statements for word in words if word.key in "'\""}
        for split in splits(text.decode("latin-1"))
    ]
    return set.intersection(*found)
