"""The addresses in a mail's fields, and which of them are outside the organisation."""

from collections.abc import Collection, Iterator
from email.utils import getaddresses
from typing import Any

import re2

from holdshort.features.previews import values

ADDRESS_KEYS = ("email", "address", "emailaddress")

_LONGEST_LIST = 128 << 10
_PLAIN_ADDRESS = re2.compile(r"[^\s@%!\"<>,;]+@([\w.-]+)")


def named(value: Any) -> dict[str, str]:
    """Each address in text, lists or objects, with the name that is written beside it."""
    found: dict[str, str] = {}
    for name, address in _pairs(value):
        found[address] = found.get(address) or name
    return found


def flag(address: str, home_domains: Collection[str]) -> str | None:
    if not (domain := domain_of(address)):
        return "Not a plain address, so it could go anywhere"
    if not home_domains or any(
        domain == home or domain.endswith(f".{home}") for home in home_domains
    ):
        return None
    return f"Outside {', '.join(list(home_domains)[:3])}"


def domain_of(address: str) -> str | None:
    found = address.isprintable() and _PLAIN_ADDRESS.fullmatch(address)
    return found[1].lower().rstrip(".") if found else None


def anywhere_in(body: Any) -> Iterator[tuple[str, str]]:
    """Each mail address in the body, as (field name, address)."""
    for path, value in values.leaves(body):
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, str) and len(each) < 320 and domain_of(each):
                yield values.label(path), each


def _pairs(value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, list):
        for each in value:
            yield from _pairs(each)
    elif isinstance(value, dict):
        name = next((each for key, each in value.items() if key.lower() == "name"), None)
        inside = _pairs([each for key, each in value.items() if key.lower() in ADDRESS_KEYS])
        yield from ((name if isinstance(name, str) else own, each) for own, each in inside)
    elif isinstance(value, str) and value.strip():
        is_tame = len(value) <= _LONGEST_LIST and value.count("(") + value.count(":") < 100
        found = [pair for pair in getaddresses([value]) if pair[1]] if is_tame else []
        # What does not parse is shown whole.
        yield from found if len(found) >= max(value.count("@"), 1) else [("", value)]
