"""A mail as its reader would get it, by SMTP or through an API, and whom it goes to."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from holdshort.base.text import clip
from holdshort.base.units import format_size
from holdshort.core.holds.preview import PreviewRow, PreviewSection
from holdshort.features.previews import addresses, html_text, mail_message, values
from holdshort.features.previews.mail_message import RECIPIENTS, MailMessage
from holdshort.features.previews.redacting import LONGEST_VALUE, PreviewRedactor
from holdshort.features.previews.values import MOST_ROWS
from holdshort.request.formats import mime
from holdshort.request.formats.mime import MimePart

_LONGEST_TEXT = 8000
_LONGEST_LINE = 1000
_LONGEST_HEADLINE_SUBJECT = 40
_MOST_SECTIONS = 6
# Once this much text is shown, each further part gets only its start.
_ALL_TEXT = 40_000
_NO_QUOTES = str.maketrans('"“”', "'''")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
# SendGrid's, Mailgun's, Mandrill's and SparkPost's instructions to their SMTP relays.
_RELAY_HEADERS = ("x-smtpapi", "x-mailgun-recipient-variables", "x-mc-mergevars", "x-msys-api")
_REWRITES = "The relay may change the text or the recipients by this"
_UNDELIVERED = "Named, not sent to"
_NO_HOME = "Nothing says which domains are your own, so no recipient is marked as outside."


@dataclass(frozen=True, slots=True)
class Envelope:
    sender: str
    recipients: Sequence[str]


@dataclass(frozen=True, slots=True)
class ShownMail:
    sections: tuple[PreviewSection, ...]
    """The mail, then each mail that is attached to it."""
    headline: str


def show(
    message: MailMessage,
    own_domains: Collection[str],
    redactor: PreviewRedactor,
    *,
    envelope: Envelope | None = None,
    body: Any = None,
    doubt: str | None = None,
) -> ShownMail:
    """`body` is searched for addresses that `message` lacks. `doubt` is a warning to add."""
    listed = _delivered(message, envelope) if envelope else dict(message.addresses)
    senders = [*listed["From"], *([envelope.sender] if envelope else [])]
    home_domains = own_domains or list(filter(None, map(addresses.domain_of, senders[:1])))
    people = list(dict.fromkeys(each for kind in RECIPIENTS for each in listed[kind]))
    known = {each.lower() for found in listed.values() for each in found}
    unlisted: dict[str, dict[str, str]] = {}
    for where, each in addresses.anywhere_in(body):
        if each.lower() not in known:
            # The agent chooses the field's name, which must not pose as a header such as To.
            is_taken = where in (*listed, _UNDELIVERED)
            unlisted.setdefault(f"Field {where}" if is_taken else where, {})[each] = ""

    rows = _MailRows(redactor, _ALL_TEXT)
    rows.gaps += (doubt, None if people else "No recipient was found: see the request itself.")
    rows.fill(replace(message, addresses=listed | unlisted), home_domains)
    if not any(each.name is None and each.text for each in message.parts):
        rows.gaps.append("No text was found: it may come from a template.")
    sections = _with_attached(rows, None if home_domains else _NO_HOME, redactor)
    return ShownMail(sections, _headline(message.subjects, people, home_domains, redactor))


def _with_attached(
    rows: "_MailRows", note: str | None, redactor: PreviewRedactor
) -> tuple[PreviewSection, ...]:
    sections, waiting = [rows.section("The mail", note)], rows.attached
    while waiting and len(sections) < _MOST_SECTIONS:
        name, mail = waiting.pop(0)
        rows = _MailRows(redactor, rows.room)
        rows.fill(mail_message.of_mime(mail), home_domains=None)
        sections.append(rows.section(f"Attached mail: {redactor.text(name, 120)}"))
        waiting += rows.attached
    if more := values.left_out(len(waiting), "attached mails"):
        sections.append(PreviewSection("mail", "More attached mails", "shortened", more))
    return tuple(sections)


class _MailRows:
    """One mail's rows, and what they leave out."""

    def __init__(self, redactor: PreviewRedactor, room: int) -> None:
        self._redactor, self.room = redactor, room
        self._html_room = mime.MAX_TEXT
        self._rows: list[PreviewRow] = []
        self.gaps: list[str | None] = []
        self.attached: list[tuple[str, mime.Mail]] = []

    def section(self, title: str, note: str | None = None) -> PreviewSection:
        gaps = values.sentences(*dict.fromkeys(self.gaps))
        note = values.sentences(gaps, note)
        return PreviewSection(
            "mail", title, "shortened" if gaps else "ok", note, rows=tuple(self._rows)
        )

    def fill(self, message: MailMessage, home_domains: Collection[str] | None) -> None:
        """`home_domains` is None for an attached mail, which is not sent to its own addresses."""
        self._addresses(message, home_domains)
        for subject in self._first(message.subjects, "subjects"):
            self._add("Subject", subject, _LONGEST_LINE)
        body = [each for each in message.parts if each.name is None]
        plain = [each.text or "" for each in body[:MOST_ROWS] if each.media_type == "text/plain"]
        numbers = set(_NUMBER.findall("\n".join(plain)[: mime.MAX_TEXT])) if plain else None
        for part in self._first(body, "parts"):
            self._text(part, "HTML" if _is_html(part) else "Text", numbers)
        for path, value in self._first(message.substitutions, "substitutions"):
            self._substitution(path, value)
        for part in self._first([e for e in message.parts if e.name is not None], "attachments"):
            self._attachment(part)
        others = sorted(message.others, key=lambda each: each[0].lower() not in _RELAY_HEADERS)
        for name, value in self._first(others, "headers"):
            flag = _REWRITES if name.lower() in _RELAY_HEADERS else None
            # Redact it together with its name, which may be the only sign that it is a secret.
            line = self._redactor.text(f"{name}: {value}", len(name) + 2 * _LONGEST_LINE)
            self._add(name, line.removeprefix(f"{name}: "), _LONGEST_LINE, flag)

    def _addresses(self, message: MailMessage, home_domains: Collection[str] | None) -> None:
        def flag(kind: str, address: str) -> str | None:
            is_unsent = home_domains is None or kind in ("From", _UNDELIVERED)
            return None if is_unsent else addresses.flag(address, home_domains or ())

        listed = [
            (kind, f"{mime.words(name)} <{each}>" if name else each, each, flag(kind, each))
            for kind, found in message.addresses.items()
            for each, name in found.items()
        ]
        if len(listed) > MOST_ROWS:
            listed.sort(key=lambda each: (each[0] != "From", each[3] is None))
        for kind, text, address, warning in self._first(listed, "addresses"):
            # A long name must not push its address out of sight.
            if len(text) > LONGEST_VALUE and text != address:
                self._add(kind, f"{address} ({text})", flag=warning)
            else:
                self._add(kind, text, flag=warning)

    def _text(self, part: MimePart, label: str, numbers: set[str] | None = None) -> None:
        """`numbers` are those of the mail's plain text, if it has any."""
        text, rendered = part.text or "", None
        if len(text) >= (self._html_room if _is_html(part) else mime.MAX_TEXT):
            self.gaps.append(f"Only the start of {label} was read.")
        if _is_html(part):
            rendered = html_text.render(text[: self._html_room])
            self._html_room = max(self._html_room - len(text), 0)
            text = rendered.text or "(no text)"
        limit = max(min(_LONGEST_TEXT, self.room), LONGEST_VALUE)
        self.room -= min(len(text), limit)
        self.gaps.append(values.left_out(len(text) - limit, f"characters of {label}"))
        kind = "text/plain" if _is_html(part) else part.media_type
        if shown := self._redactor.document(text, kind, limit):
            flag = _html_flag(rendered, shown, numbers) if rendered else None
            self._rows.append(
                PreviewRow(label, shown, flag=flag and self._redactor.text(flag, _LONGEST_LINE))
            )

    def _substitution(self, path: values.FieldPath, value: Any) -> None:
        label = f"For {values.label(path[:-1])}" if path[1:] else "Substitution"
        text = values.written(value)
        self._add(label, text, _LONGEST_LINE, "The API puts this into the mail")
        self._rows[-1] = replace(
            self._rows[-1], before=self._redactor.text(values.label(path[-1:]))
        )

    def _attachment(self, part: MimePart) -> None:
        name = part.name or "Unnamed"
        size = format_size(part.size) if part.size else None
        facts = ", ".join(filter(None, (part.media_type, size)))
        self._add("Attachment", f"{name} ({facts})" if facts else name)
        if part.mail:
            self.attached.append((name, part.mail))
        elif part.text is not None:
            self._text(part, f"Text of {self._redactor.text(name, 60)}")
        else:
            self.gaps.append("Attachments that are not text are only named.")

    def _add(
        self, label: str, text: str, limit: int = LONGEST_VALUE, flag: str | None = None
    ) -> None:
        redact = self._redactor.text
        if len(text) > limit:
            self.gaps.append("Long values are cut short.")
        self._rows.append(
            PreviewRow(redact(label, 120), redact(text, limit), flag=flag and redact(flag))
        )

    def _first[T](self, items: list[T], things: str) -> list[T]:
        self.gaps.append(values.left_out(len(items) - MOST_ROWS, things))
        return items[:MOST_ROWS]


def _is_html(part: MimePart) -> bool:
    return "html" in part.media_type or (part.name or "").lower().endswith((".html", ".htm"))


def _html_flag(rendered: html_text.Rendered, shown: str, numbers: set[str] | None) -> str | None:
    link = None
    if address := rendered.false_address:
        # Only what the row shows is repeated: the rest may be redacted.
        name = clip(address, 80) if address in shown else "one address"
        link = f"A link shows {name}, but goes to another address"
    flags = (link, _other_numbers(rendered.prose, numbers), rendered.warning)
    return ". ".join(filter(None, flags)) or None


def _other_numbers(prose: str, known: set[str] | None) -> str | None:
    """Warn of numbers that only the HTML has: recipients see that, but approvers read the text."""
    if known is None:
        return None
    other = [each for each in dict.fromkeys(_NUMBER.findall(prose)) if each not in known]
    if not other:
        return None
    return f"Has numbers that the text part lacks: {clip(', '.join(other), 80)}"


def _delivered(message: MailMessage, envelope: Envelope) -> dict[str, dict[str, str]]:
    """The addresses by header, corrected by the envelope, which decides where SMTP delivers."""
    written = message.addresses
    headed = {
        each.lower(): (kind, name)
        for kind in reversed(RECIPIENTS)
        for each, name in written[kind].items()
    }
    listed = {**written, **{kind: {} for kind in RECIPIENTS}}
    for each in envelope.recipients:
        kind, name = headed.get(each.lower(), ("Bcc", ""))
        listed[kind][each] = name
    sent_to = set(map(str.lower, envelope.recipients))
    listed[_UNDELIVERED] = {each: name for each, (_, name) in headed.items() if each not in sent_to}
    if envelope.sender and envelope.sender.lower() not in map(str.lower, written["From"]):
        listed["Bounces to" if written["From"] else "From"] = {envelope.sender: ""}
    return listed


def _headline(
    subjects: list[str], people: list[str], home_domains: Collection[str], redactor: PreviewRedactor
) -> str:
    # Keep the subject short and free of quotes, so that it cannot hide or fake the recipients.
    subject = " ".join(redactor.text(subjects[0]).translate(_NO_QUOTES).split()) if subjects else ""
    mail = f'Mail "{clip(subject, _LONGEST_HEADLINE_SUBJECT)}"' if subject else "Mail"
    outside = sum(addresses.flag(each, home_domains) is not None for each in people)
    if len(people) == 1:
        return f"{mail} to {redactor.text(people[0], 120)}{', an outside address' * outside}"
    if not people:
        return f"{mail} to recipients who are not shown"
    return f"{mail} to {len(people):,} recipients" + f", {outside:,} outside" * bool(outside)
