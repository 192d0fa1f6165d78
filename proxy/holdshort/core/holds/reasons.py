"""Tells a real reason from filler such as "ok" or "asdf".

Length says nothing: two Chinese characters or a ticket's number can be a whole reason. So only
what is known to be empty is refused, and a language that is not listed here always passes.
"""

import re
import unicodedata

_ASSENT = """
    ok okay okey oki k kk y yes yep yeah yup ya sure fine good great cool alright lgtm sgtm ack
    approve approved approving approval accept accepted allow allowed confirm confirmed agreed done
    go proceed ship shipit whatever because reason reasons none na nil null idk blah foo bar thanks
    ja oui si sí sim vale tak да ок окей 好 好的 可以 同意 はい 了解 네 نعم हाँ
"""
_PADDING = "i it its s is this that all looks look seems sounds to me ahead do n a no please"
_EMPTY = frozenset((_ASSENT + _PADDING).split())
_KEY_ROWS = ("qwertyuiop", "qwertz", "azerty", "asdfghjkl", "zxcvbnm", "йцукен", "фывапролдж")
_COUNTING = ("1234567890", "abcdefgh", "xyz")
_SHORTEST_RUN = 3
_LONGEST_WORD = 100


def is_filler(reason: str) -> bool:
    """Whether it only says yes, or only fills the field."""
    return all(map(_is_empty, _words(reason)))


def _words(text: str) -> list[str]:
    def kept(char: str) -> str:
        kind = unicodedata.category(char)
        return "" if kind == "Cf" else char if kind[0] in "LNM" else " "

    words = "".join(map(kept, unicodedata.normalize("NFKC", text).casefold())).split()
    return [word for word in words if any(map(str.isalnum, word))]


def _is_empty(word: str) -> bool:
    if word.isascii() and len(set(word)) == 1 and (word.isalpha() or len(word) == 1):
        return True
    # As in "okok" and "asdfasdf".
    repeated = re.fullmatch(r"(.{2,}?)\1+", word[:_LONGEST_WORD])
    forms = {word, repeated[1] if repeated else word, re.sub(r"(\D)\1{2,}", r"\1", word)}
    return any(form in _EMPTY or _is_run(form) for form in forms)


def _is_run(word: str) -> bool:
    """From a row's first key only, since words such as "wert" lie further along."""
    rows = (*_KEY_ROWS, *_COUNTING)
    return len(word) >= _SHORTEST_RUN and any(row.startswith(word) for row in rows)
