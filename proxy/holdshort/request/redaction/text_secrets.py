"""Credentials in lines of text: `.env` and INI files, commands and connection strings.

Such text may be run, so what reads as a command stays in sight. One bare word after a single `&`
does not, since `DB_PASS=abc&def` is far more often a password than a command.
"""

from collections.abc import Iterator

from holdshort.request.redaction.credential_fields import ANOTHER_FIELD, BODY_NAME, is_credential
from holdshort.request.scanning import Pattern, Span

_VALUE = r"""("[^"\r\n]*"|'[^'\r\n]*'|[^\s"']\S*)"""
_NAME = rf"({BODY_NAME}|[A-Z0-9_]+_KEY)"
# A whole line, which may be commented out, an item of a list, or a line of a diff.
_LINE = Pattern(
    rf"""(?m)^[ \t#+-]*(?:(?:export|ENV|set) +)?["']?{_NAME}["']?"""
    rf"(?:[ \t]*=[ \t]*|:[ \t]+){_VALUE}(?:[ \t]+#.*|[ \t\r]*)$"
)
_WITHIN_A_LINE = Pattern(rf"""(?:^|[\s"';=]){_NAME}=("[^"\r\n]*"|'[^'\r\n]*'|[^\s"';&|<>]+)""")

_SPACE = Pattern(r"\s")
RUNS = Pattern(r"\$\(|`")
_SHELL_ENDS_A_WORD = Pattern(r"""[\s;&|<>"']""")
# A value that stands alone, as in a `.env` or YAML file, may hold `&`, `;`, `|`, `<` and `>`. It
# still ends at one of them if what follows reads as a command, a file or another field.
_ENDS_A_LONE_VALUE = Pattern(
    r"""[\s"']|&&|\|\||[;&|<>]+[^;&|<>]*[\s"'/$\\{(=]"""
    r"|[;&|<>]*[;|<>]&?(?:[A-Z]?[a-z0-9_-]+|[\w.-]*\.\w+)?(?:[;&|<>]|$)"
    r"|&(?:reboot|halt|poweroff|shutdown)\b"
)
# A variable, a template, a call, an argument, a type, a permission, or YAML's own marks.
_NO_VALUE = Pattern(
    r"\$[A-Za-z_]\w*|\$?[{\[].*|.*\$\{.*|[\w.]+[(\[](?:.*[)\]])?|[\w.]+[,)]|[|>][+-]?|\*[\w-]+"
    r"|(?i:str|string|bytes|int|bool|boolean|read|write|yes|no|on|off|nil|~);?"
)


def assignment_spans(text: bytes) -> Iterator[Span]:
    is_one_word = not _SPACE.occurs(text.strip())
    for pattern in (_LINE, _WITHIN_A_LINE):
        for name, (start, end) in pattern.spans(text):
            is_quoted = text[start] in b"\"'"
            span = (start + 1, end - 1) if is_quoted else (start, end)
            could_be_a_form = is_one_word and not text[slice(*name)].isupper()
            stands_alone = pattern is _LINE and not could_be_a_form
            part = inert_part(text, span, is_quoted=is_quoted, stands_alone=stands_alone)
            if part and is_credential(text[slice(*name)], text[slice(*part)]):
                yield part


def inert_part(text: bytes, span: Span, *, is_quoted: bool, stands_alone: bool) -> Span | None:
    """The start of a value, up to where it could be a command or another field."""
    start, end = span
    value = text[start:end]
    if RUNS.occurs(value) or b"\n" in value:
        return None
    if _NO_VALUE.matches(value) and (not is_quoted or value.startswith((b"$", b"{{"))):
        return None
    unquoted_end = _ENDS_A_LONE_VALUE if stands_alone else _SHELL_ENDS_A_WORD
    if found := (ANOTHER_FIELD if is_quoted else unquoted_end).search(value):
        end = start + found[0]
    return (start, end) if end > start else None
