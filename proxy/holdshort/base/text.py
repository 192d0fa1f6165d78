"""Text that an agent or a user wrote, made safe to show."""

import re
import unicodedata

# Controls, format characters (direction overrides among them), surrogates and line separators.
_ACTIVE = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})
# What else shows nothing: Unicode's other default-ignorable characters, and the empty Braille cell.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2065\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\ufff0-\ufff8\U000e0000-\U000e0fff]"
)


def inert(text: str, *, keep: str = "") -> str:
    """Escapes the characters that could control a terminal or hide text."""
    if text.isprintable() and (text.isascii() or not _BLANK.search(text)):
        return text
    escapes = {
        ord(char): char.encode("unicode_escape").decode()
        if char not in keep and (unicodedata.category(char) in _ACTIVE or _BLANK.match(char))
        else char
        for char in set(text)
    }
    return text.translate(escapes)


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, with a mark where any were cut."""
    return text if len(text) <= limit else text[: limit - 1] + "…"
