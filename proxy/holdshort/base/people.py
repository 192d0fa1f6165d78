"""Validates the names of people and groups, and finds names that look alike."""

import unicodedata
from functools import lru_cache

LONGEST_NAME = 100
NAME_PUNCTUATION = " .-_@+'"
# No person's name has a colon, so `token create` cannot make another of these.
FILE_ADMIN = "file:admin"
"""The name on the token from --admin-token-file, which is nobody in particular."""

# The Hangul fillers count as letters, and show nothing.
_BLANK_LETTERS = "\u115f\u1160"


def is_name(name: str) -> bool:
    return (
        len(name) <= LONGEST_NAME
        and name[:1].isalnum()
        and not name.endswith(" ")
        and all(char.isalnum() or char in NAME_PUNCTUATION for char in name)
    )


def same_person(one: str, other: str) -> bool:
    """Whether two names differ only in case, accents, punctuation or look-alike letters."""
    return one == other or not _outlines(one).isdisjoint(_outlines(other))


@lru_cache(maxsize=1024)
def _outlines(name: str) -> frozenset[str]:
    # A capital I looks like an l, but is also an i.
    plain = unicodedata.normalize("NFKD", name)
    outlines = (_skeleton(_skeleton(each).casefold()) for each in (plain, plain.casefold()))
    return frozenset(
        "".join(char for char in each if char.isalnum() and char not in _BLANK_LETTERS)
        for each in outlines
    )


def _skeleton(text: str) -> str:
    """Each character as the one that it resembles, by Unicode's table of confusables."""
    from confusable_homoglyphs.confusables import confusables_data

    def prototype(char: str) -> str:
        # The table lists each pair both ways, so a prototype has all of its look-alikes.
        alike = confusables_data.get(char, ())
        if len(alike) != 1:
            return char
        other: str = alike[0]["c"]
        return other if len(confusables_data.get(other, ())) > 1 else min(char, other)

    return unicodedata.normalize("NFKD", "".join(map(prototype, text)))
