"""What a request has that the rest of its preview does not show.

Each value that was shown accounts for one field with that value. If more fields than that have
it, all of them are listed, so no field can hide behind another's value.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from holdshort.base.units import format_size
from holdshort.core.holds.preview import OTHER, PreviewRow, PreviewSection, SectionStatus
from holdshort.features.previews import account, redacted_parts, values
from holdshort.features.previews.redacting import PreviewRedactor
from holdshort.features.previews.values import MOST_ROWS, FieldPath
from holdshort.request.action import Fields
from holdshort.request.fingerprint.headers import is_ignored
from holdshort.request.fingerprint.sketch import ROUTINE
from holdshort.request.formats.choice import is_yaml_type
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.formats.json_body import read_json
from holdshort.request.formats.multipart import Malformed, split_parts
from holdshort.request.http import Request
from holdshort.request.parsed import Parsed
from holdshort.request.redaction.redact import redact_target, show
from holdshort.request.redaction.secrets import Secrets

_LONGEST = 2000
_EMPTY = (b"{}", b"[]")
_FRAMING = ("content-encoding", "x-amz-content-sha256", "x-amz-decoded-content-length")
_ROUTINE = ROUTINE | {
    *_FRAMING,
    *("cache-control", "connection", "content-md5", "content-type", "host", "time-zone"),
    *("envelope-from", "envelope-to", "git-protocol", "kubectl-command", "kubectl-session"),
    *("mcp-method", "mcp-name", "mcp-protocol-version", "mcp-session-id"),
}


class Remainder:
    def __init__(self, request: Request, secrets: Secrets, redactor: PreviewRedactor) -> None:
        self._request, self._secrets, self._redactor = request, secrets, redactor
        self._shown: Counter[str] = Counter()
        self._tests: set[Callable[[FieldPath, Any], bool]] = set()
        self.is_body_shown = False
        """Set if a section shows a body that has no fields, such as a MIME message."""

    def shown(self, found: Iterable[Any]) -> None:
        """Record that the preview shows these values, each for one field."""
        self._shown.update(map(values.written, found))

    def skip(self, test: Callable[[FieldPath, Any], bool]) -> None:
        """Leave out the fields that pass `test`: those shown in another form, or boilerplate."""
        self._tests.add(test)

    def section(self) -> PreviewSection | None:
        parsed = self._redacted()
        body = [] if self.is_body_shown else self._body_fields(parsed)
        size = self._request.body_size
        is_unread = size and body is None
        fields = [parsed.query, *(body or ())]
        found = self._unshown(fields)
        rows = [self._row(*each) for each in found[:MOST_ROWS]]
        is_cut = any(len(row.value or "") >= _LONGEST for row in rows)
        note = values.sentences(
            f"The body, {format_size(size)}, is not all shown here." if is_unread else None,
            parsed.query.problem,
            values.left_out(len(found) - MOST_ROWS, "fields"),
            "Long values are cut short." if is_cut else None,
        )
        # Names only: a value may be an unrecognised credential, and previews go to chat.
        if names := ", ".join(self._headers()):
            rows.append(PreviewRow("Headers", self._redactor.text(names, _LONGEST)))
        if not (rows or note):
            return None
        status: SectionStatus = "shortened" if note else "ok"
        return PreviewSection(OTHER, "Also in the request", status, note, rows=tuple(rows))

    def _redacted(self) -> Parsed:
        """The request as its approver gets it. Its body is empty if it cannot be shown."""
        request = self._request
        headers = tuple(each for each in request.headers if each[0].lower() not in _FRAMING)
        is_wanted = not (request.large_body or self.is_body_shown)
        body = show(request, self._secrets).body if is_wanted else b""
        target = redact_target(request, self._secrets, for_approver=True)
        return Parsed(replace(request, target=target, headers=headers, body=body))

    def _body_fields(self, redacted: Parsed) -> list[Fields] | None:
        if not (is_yaml_type(redacted.media_type) and redacted.request.body):
            return _fields_of(redacted)
        # Redacted YAML cannot be parsed again: its markers would be read as a list or an alias.
        try:
            found = _fields_of(Parsed(self._request))
            return found and [
                replace(each, value=self._redactor.value(each.value)) for each in found
            ]
        except Unreadable:
            return None

    def _unshown(self, sources: list[Fields]) -> list[tuple[FieldPath, Any, str | None]]:
        leaves = [
            (path, value, values.doubt(path, each.ambiguous))
            for each in sources
            if each.value
            for path, value in values.leaves(each.value)
            if not any(test(path, value) for test in self._tests)
        ]
        given = Counter(
            values.written(each) for _, value, _ in leaves for each in values.scalars(value)
        )
        unshown = {key for key, count in given.items() if count > self._shown[key]}
        found = [
            e for e in leaves if not unshown.isdisjoint(map(values.written, values.scalars(e[1])))
        ]
        # Shallow fields first, so that a long list cannot push a top-level option out of sight.
        return sorted(found, key=lambda each: len(each[0])) if found[MOST_ROWS:] else found

    def _row(self, path: FieldPath, value: Any, flag: str | None) -> PreviewRow:
        label = self._redactor.text(values.label(path), 120)
        return PreviewRow(label, self._redactor.line(values.written(value), _LONGEST), flag=flag)

    def _headers(self) -> Iterator[str]:
        for name, value in dict(self._request.headers).items():
            lower = name.lower()
            is_known = lower in _ROUTINE or is_ignored(lower, value) or account.is_chosen_by(name)
            if not (is_known or redacted_parts.is_credential_header(name, self._secrets)):
                yield name


def _fields_of(parsed: Parsed) -> list[Fields] | None:
    """The body's fields, or None if the body has anything else in it."""
    try:
        if parsed.media_type == "multipart/related":  # Google's upload: JSON, then the media
            parts = split_parts(parsed.content, parsed.request.header("content-type"))
            kept = (e for e in parts if not e.header(b"content-type").startswith("message/"))
            found = [read_json(bytes(each.content)) for each in kept]
        elif parsed.body.value or parsed.content.strip() in _EMPTY:
            found = [parsed.body]
        else:
            return None
    except (Unreadable, Malformed):
        return None
    return None if any(each.problem for each in found) else found
