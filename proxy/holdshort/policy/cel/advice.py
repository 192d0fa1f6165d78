"""What to write instead, for an expression with the habits of Python, SQL or a shell.

These are already refused, and most do not parse. So they are only split into words.
"""

import re
from collections.abc import Collection, Iterator
from itertools import takewhile

from holdshort.base.text import clip
from holdshort.policy.cel.functions import library
from holdshort.policy.schema.error_messages import unknown

_WORD = re.compile(
    r"""//.* | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | (?i:is\s+not|not\s+in)\b
    | [=!<>~&|]+ | [(),?\[\]{}] | [^\s"'=!<>~&|(),?\[\]{}]+""",
    re.VERBOSE,
)
_IN_CEL = {
    **dict.fromkeys(("and", "&"), "&&"),
    **dict.fromkeys(("or", "|"), "||"),
    **dict.fromkeys(("=", "===", "is"), "=="),
    **dict.fromkeys(("<>", "!==", "is not"), "!="),
    **dict.fromkeys(("none", "nil", "null"), "null"),
    **{each: each for each in ("true", "false", "in")},
    **{each.lower(): f"a.{each}(b)" for each in ("contains", "startsWith", "endsWith", "matches")},
    "=~": "a.matches(b)",
    "=>": ">=",
    "=<": "<=",
    "not": "!(…)",
    "not in": "!(a in b)",
}
_NOT_OF_VALUES = "\"'=!<>~&|(),?[]{}"
_AFTER_A_VALUE = ("", "&&", "||", "?", ",", ")", "]")
_EQUALITIES = ("==", "!=", "=")


def respellings(source: str) -> str | None:
    """For the words and signs that CEL spells in another way."""
    words = [" ".join(each[0].split()) for each in _words(source)]
    found = {
        word: right
        for word, following in zip(words, [*words[1:], ""], strict=False)
        if (right := _IN_CEL.get(word.lower(), word)) != word
        and not (right.startswith("a.") and following == "(")
    }
    advice = [f'"{right}" for "{word}"' for word, right in found.items()]
    if any(word[0] in "“”‘’" for word in words):  # noqa: RUF001
        advice.append("straight quotes for curly ones")
    return f"write {', '.join(advice)}" if advice else None


def for_invalid(source: str) -> str | None:
    """For an expression that does not parse."""
    texts = filter(_can_only_be_text, _unquoted(source))
    return respellings(source) or next(map(_in_quotes, texts), None)


def for_unknown_variable(source: str, name: str, known: Collection[str]) -> str:
    complaint = unknown("variable", name, known)
    opening = complaint.partition(";")[0]
    if name.lower() in _IN_CEL and (advice := respellings(source)):
        return f"{opening}; {advice}"
    text = next((each for each in _unquoted(source) if name in re.split(r"\W", each)), None)
    advice = (
        _in_quotes(text)
        if text
        else f"for a field, write body.{clip(name, 40)} or query.{clip(name, 40)}"
    )
    if complaint.endswith("?"):
        return f"{complaint} Or, {advice}" if text else complaint
    return f"{opening}; {advice}" if text else f"{complaint}; {advice}"


def _can_only_be_text(words: str) -> bool:
    first, *rest = words.split()
    if not _is_cel(first):
        return True
    # After a field or a number, more words are more likely a sum with a slip in it.
    return bool(rest) and first.isidentifier() and not _is_cel(words)


def _is_cel(source: str) -> bool:
    try:
        library().compile(source)
    except ValueError:
        return False
    return True


def _in_quotes(text: str) -> str:
    return f'if it is text, write "{clip(text, 80)}" in quotes'


def _words(source: str) -> list[re.Match[str]]:
    return [each for each in _WORD.finditer(source) if not each[0].startswith("//")]


def _unquoted(source: str) -> Iterator[str]:
    """Each run of bare words that stands where text could."""
    words = _words(source)
    spelt = ["", "", *(each[0] for each in words), "", ""]
    for at, word in enumerate(words):
        earlier, before, _, after, later = spelt[at : at + 5]
        is_argument = before == "(" and "." in earlier and after != ","
        is_compared_with_a_field = after in (*_EQUALITIES, "in") and "." in later
        if before in (*_EQUALITIES, "[", ",") or is_argument:
            run = list(takewhile(lambda each: each[0][0] not in _NOT_OF_VALUES, words[at:]))
            if run and spelt[at + 2 + len(run)] in _AFTER_A_VALUE:
                yield source[word.start() : run[-1].end()]
        elif is_compared_with_a_field:
            yield word[0]
