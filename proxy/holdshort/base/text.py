"""Text that an agent or a user wrote, made safe to show."""

import unicodedata

# Controls, format characters (direction overrides among them), surrogates and line separators.
_ACTIVE = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})


def inert(text: str, *, keep: str = "") -> str:
    """`text` with visible escapes in place of whatever could steer a terminal or hide text."""
    if text.isprintable():
        return text
    return "".join(
        char.encode("unicode_escape").decode()
        if char not in keep and unicodedata.category(char) in _ACTIVE
        else char
        for char in text
    )


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, with a mark where any were cut."""
    return text if len(text) <= limit else text[: limit - 1] + "…"
