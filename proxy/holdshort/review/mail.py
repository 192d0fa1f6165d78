"""A mail as its reader would get it, by SMTP or through an API, and whom it goes to."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from email.utils import getaddresses
from typing import Any

import re2

from holdshort.base.units import format_size
from holdshort.holds.preview import Row, Section
from holdshort.review import values
from holdshort.review.values import MOST_ROWS
from holdshort.review.veil import Veil

_LONGEST_TEXT = 4000
_LONGEST_LIST = 128 << 10
_ADDRESS_KEYS = ("email", "address", "emailaddress")
_PLAIN_ADDRESS = re2.compile(r"[^\s@%!\"<>,;]+@([\w.-]+)")
_NO_HOME = "Nothing says which domains are your own, so no recipient is marked as outside."


@dataclass(frozen=True, slots=True)
class Shown:
    section: Section
    headline: str


def show(
    fields: Mapping[str, Any],
    own_domains: Collection[str],
    veil: Veil,
    *,
    body: Any = None,
    doubt: str | None = None,
) -> Shown:
    """`body` is searched for any address that `fields` lack. `doubt` is a sentence."""
    senders = list(dict.fromkeys(_addresses(fields.get("from") or fields.get("sender"))))
    homes = own_domains or list(filter(None, map(_domain, senders[:1])))
    named = {kind: list(_addresses(fields.get(kind.lower()))) for kind in ("To", "Cc", "Bcc")}
    if envelope := fields.get("recipients"):
        named = _delivered(named, envelope)
    people = [(kind, each) for kind, found in named.items() for each in dict.fromkeys(found)]
    known = {each.lower() for each in (*senders, *(each for _, each in people))}
    others = [(where, each) for where, each in _strays(body) if each.lower() not in known]
    flagged = [(kind, each, _flag(each, homes)) for kind, each in (*people, *others)]
    if len(flagged) > MOST_ROWS:
        flagged.sort(key=lambda each: each[2] is None)

    rows = [Row("From", veil.text(", ".join(senders)))] if senders else []
    rows += (
        Row(veil.text(kind, 120), veil.text(each), flag=flag and veil.text(flag))
        for kind, each, flag in flagged[:MOST_ROWS]
    )
    subject, text = (_text(fields.get(name)) for name in ("subject", "text"))
    rows += [Row("Subject", veil.text(subject)), Row("Text", veil.text(text, _LONGEST_TEXT))]
    files = fields.get("attachments") or []
    files = files if isinstance(files, list) else [files]
    rows += (Row("Attachment", veil.text(_attachment(each))) for each in files[:MOST_ROWS])

    missing = values.sentences(
        doubt,
        None if people else "No recipient was found: see the request itself.",
        None if text else "No text was found: it may come from a template.",
        values.left_out(len(flagged) - MOST_ROWS, "addresses"),
        values.left_out(len(text) - _LONGEST_TEXT, "characters of the text"),
        values.left_out(len(files) - MOST_ROWS, "attachments"),
    )
    note = values.sentences(missing, None if homes else _NO_HOME)
    shown = tuple(row for row in rows if row.value)
    section = Section("mail", "The mail", "shortened" if missing else "ok", note, rows=shown)
    return Shown(section, _headline([each for _, each in people], homes, veil))


def _delivered(named: dict[str, list[str]], envelope: list[str]) -> dict[str, list[str]]:
    """By SMTP it goes to the envelope, whatever the headers say."""
    kinds = {each.lower(): kind for kind, found in reversed(named.items()) for each in found}
    return {
        kind: [each for each in envelope if kinds.get(each.lower(), "Bcc") == kind]
        for kind in named
    }


def _headline(people: list[str], homes: Collection[str], veil: Veil) -> str:
    people = list(dict.fromkeys(people))
    outside = sum(_flag(each, homes) is not None for each in people)
    if len(people) == 1:
        return f"Mail to {veil.text(people[0], 120)}{', an outside address' * outside}"
    if not people:
        return "Mail to recipients who are not shown"
    return f"Mail to {len(people):,} recipients" + f", {outside:,} outside" * bool(outside)


def _flag(address: str, homes: Collection[str]) -> str | None:
    if not (domain := _domain(address)):
        return "Not a plain address, so it could go anywhere"
    if not homes or any(domain == home or domain.endswith(f".{home}") for home in homes):
        return None
    return f"Outside {', '.join(list(homes)[:3])}"


def _domain(address: str) -> str | None:
    found = address.isprintable() and _PLAIN_ADDRESS.fullmatch(address)
    return found[1].lower().rstrip(".") if found else None


def _addresses(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for each in value:
            yield from _addresses(each)
    elif isinstance(value, dict):
        yield from _addresses([each for key, each in value.items() if key.lower() in _ADDRESS_KEYS])
    elif isinstance(value, str) and value.strip():
        is_tame = len(value) <= _LONGEST_LIST and value.count("(") + value.count(":") < 100
        found = [address for _, address in getaddresses([value]) if address] if is_tame else []
        # What does not parse is shown whole.
        yield from found if len(found) >= max(value.count("@"), 1) else [value]


def _strays(body: Any) -> Iterator[tuple[str, str]]:
    for path, value in values.leaves(body):
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, str) and len(each) < 320 and _domain(each):
                yield values.label(path), each


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(dict.fromkeys(map(_text, value)))
    return values.written(value) if value else ""


def _attachment(value: Any) -> str:
    if isinstance(value, dict) and isinstance(value.get("size"), int) and "media_type" in value:
        name, size = value.get("name") or "Unnamed", format_size(value["size"])
        return f"{name} ({value['media_type']}, {size})"
    if isinstance(value, dict) and isinstance(value.get("filename"), str):  # a form's file
        return str(value["filename"])
    return values.written(value)
