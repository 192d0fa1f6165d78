"""A changed file as a row: a line on what happens to it, and then its diff, without secrets."""

import difflib
import stat
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from holdshort.base.text import clip
from holdshort.base.units import format_size
from holdshort.base.workers import pace
from holdshort.core.holds.preview import PreviewRow
from holdshort.features.previews.push.changes import LARGEST_SHOWN, Change, text_of
from holdshort.features.previews.redacting import HIDDEN, PreviewRedactor
from holdshort.request.detectors import credentials
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.formats.git_history import History

MOST_LINES = 300
"""Of one file's diff."""
MOST_CHARACTERS = 100_000
"""Of all the diffs of one push."""

_LONGEST_LINE = 500
_MOST_READ = 4 << 20
_MOST_COMPARED_LINES = 20_000
_MOST_STEPS = 200_000
_TYPES = {".json": "application/json", ".yaml": "application/yaml", ".yml": "application/yaml"}
_CHANGE_HIDDEN = "A redacted line is new or changed"
_AWS = "AWS secret key"


def clean(content: bytes, redactor: PreviewRedactor, limit: int) -> str:
    """A name or a message from the pack."""
    return redactor.text(_without_aws_keys(content[: limit + (16 << 10)]), limit)


class FileRows:
    """Makes the rows of one push, which share a limit on their size."""

    def __init__(self, history: History, redactor: PreviewRedactor) -> None:
        self._history, self._redactor = history, redactor
        self._room, self._unread = MOST_CHARACTERS, _MOST_READ
        self.is_cut = False
        """Whether any row since this was last cleared leaves part of its change out."""

    def row(self, change: Change, what: str | None = None) -> PreviewRow:
        """`what` replaces the words on what happens to the file."""
        label, what = clean(change.path, self._redactor, 300), what or self._what(change)
        if change.old and change.new and change.old[1] == change.new[1]:
            return PreviewRow(label, what)
        old, new = text_of(self._history, change.old), text_of(self._history, change.new)
        if old is None and new and change.new:
            old, what = b"", f"{what}; the earlier version is not known, so this is all of it"
            self.is_cut = True
        if old is None or new is None or self._room <= 0 or self._unread <= 0:
            self.is_cut = True
            return PreviewRow(label, f"{what}; {self._why_not(change)}")
        self._unread -= len(old) + len(new)
        # Whole files are redacted, since a hunk may lack the line that marks a secret as one.
        before, after = self._redacted(old, change.path), self._redacted(new, change.path)
        lines = list(_diff(before, after))
        plus, minus = (sum(line[0] == mark for line in lines) for mark in "+-")
        hidden = set(_lines(_text(new))) - set(_lines(_text(old))) - set(after)
        value = "\n".join([f"{what}, +{plus:,} -{minus:,}", *self._fitted(lines)])
        return PreviewRow(label, value, flag=_CHANGE_HIDDEN if hidden else None)

    def _what(self, change: Change) -> str:
        if change.renamed_from:
            return f"Renamed from {clean(change.renamed_from, self._redactor, 300)}".replace(
                "\n", " "
            )
        if change.new is None:
            return "Deleted"
        mode = change.new[0] & 0xFFFF
        if change.old is None:
            kind = " as a link" if stat.S_ISLNK(mode) else " as an executable" * bool(mode & 0o100)
            return ("Added" if change.is_old_known else "Added or changed") + kind
        is_same = change.old[0] == change.new[0]
        return (
            "Changed" if is_same else f"Changed, from mode {change.old[0] & 0xFFFF:o} to {mode:o}"
        )

    def _why_not(self, change: Change) -> str:
        entry = change.new or change.old
        if not (found := entry and self._history.objects.found.get(entry[1])):
            return "its content is not known"
        is_binary = found.content is not None and 0 in found.content
        why = "binary" if is_binary else "too large to show" if found.size > LARGEST_SHOWN else None
        return f"{format_size(found.size)}, {why or 'not shown'}"

    def _redacted(self, content: bytes, path: bytes) -> list[str]:
        media_type = _TYPES.get(PurePosixPath(_text(path)).suffix.lower(), "text/plain")
        text = _without_aws_keys(content)
        return _lines(text and self._redactor.document(text, media_type, 8 * LARGEST_SHOWN))

    def _fitted(self, lines: list[str]) -> Iterator[str]:
        for count, line in enumerate(lines):
            if count == MOST_LINES or self._room <= 0:
                self.is_cut = True
                yield f"Not shown: {len(lines) - count:,} more lines."
                return
            self.is_cut |= len(line) > _LONGEST_LINE
            self._room -= min(len(line), _LONGEST_LINE) + 1
            yield clip(line, _LONGEST_LINE)


def _without_aws_keys(content: bytes) -> str:
    """Takes out AWS secret keys, which redaction knows only by the name of their field."""
    try:
        for value in {hit.value for hit in credentials.hits(content) if hit.label == _AWS}:
            pace()
            content = content.replace(value, HIDDEN.encode())
    except Unreadable:
        return HIDDEN
    return _text(content)


def _text(content: bytes) -> str:
    return content.decode(errors="backslashreplace")


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _diff(old: list[str], new: list[str]) -> Iterator[str]:
    """A unified diff's hunks."""
    for group in _Matcher(None, old, new).get_grouped_opcodes():
        (_, i, _, j, _), (_, _, end_i, _, end_j) = group[0], group[-1]
        yield f"@@ -{i + (end_i > i)},{end_i - i} +{j + (end_j > j)},{end_j - j} @@"
        for tag, i, end_i, j, end_j in group:
            yield from (f"{' ' if tag == 'equal' else '-'}{line}" for line in old[i:end_i])
            yield from (f"+{line}" for line in new[j:end_j] if tag != "equal")


class _Matcher(difflib.SequenceMatcher[str]):
    """difflib can take cubic time. Past a limit this stops matching, so the diff is longer."""

    _steps = 0

    def find_longest_match(self, alo: int = 0, ahi: Any = 0, blo: int = 0, bhi: Any = 0) -> Any:
        pace()
        self._steps += ahi - alo
        if self._steps > _MOST_STEPS or max(ahi - alo, bhi - blo) > _MOST_COMPARED_LINES:
            return difflib.Match(alo, blo, 0)
        return super().find_longest_match(alo, ahi, blo, bhi)
