"""Path patterns: `/repos/{owner}/{repo}`, `/bot{token}/**`, `/v1/**/{model}:generateContent`.

Matching never backtracks, so its time is linear in the length of the path.
"""

import re
from dataclasses import dataclass
from typing import Self

from holdshort.policy.patterns.path_readings import Segments, decode_literal, fold, split

type Parameters = dict[str, str]

_PLACEHOLDER = re.compile(r"\{([A-Za-z_][A-Za-z0-9_-]*)\}")
_MAX_LENGTH = 1024


@dataclass(frozen=True, slots=True)
class SegmentPattern:
    literals: tuple[str, ...]
    """The text before, between and after the placeholders."""
    names: tuple[str, ...]

    def match(self, segment: str, captured: Parameters) -> bool:
        if not self.names:
            return segment == self.literals[0]
        prefix, *between, suffix = self.literals
        if not (segment.startswith(prefix) and segment.endswith(suffix)):
            return False
        start, end = len(prefix), len(segment) - len(suffix)
        for name, literal in zip(self.names, between, strict=False):
            at = segment.find(literal, start + 1, end)
            if at < 0:
                return False
            captured[name], start = segment[start:at], at + len(literal)
        captured[self.names[-1]] = segment[start:end]
        return start < end

    @property
    def text(self) -> str:
        marks = (*(f"{{{name}}}" for name in self.names), "")
        return "".join(literal + mark for literal, mark in zip(self.literals, marks, strict=True))


type Run = tuple[SegmentPattern, ...]


@dataclass(frozen=True, slots=True)
class PathPattern:
    runs: tuple[Run, ...] = ((), ())
    """The segments before, between and after each `**`."""

    @classmethod
    def parse(cls, text: str) -> Self:
        if flaw := _flaw(text):
            raise ValueError(f'path "{text}" {flaw}')
        runs: list[list[SegmentPattern]] = [[]]
        for segment in split(text):
            if segment != "**":
                parts = _PLACEHOLDER.split(segment)
                literals = tuple(map(decode_literal, parts[::2]))
                runs[-1].append(SegmentPattern(literals, tuple(parts[1::2])))
            elif runs[-1] or len(runs) == 1:
                runs.append([])
        return cls(tuple(map(tuple, runs)))

    def match(self, segments: Segments) -> Parameters | None:
        """What each placeholder stands for, or None if the path does not match."""
        captured: Parameters = {}
        head, tail = self.runs[0], self.runs[-1]
        if len(self.runs) == 1:
            fits = len(segments) == len(head) and _fits(head, segments, 0, captured)
            return captured if fits else None
        start, end = len(head), len(segments) - len(tail)
        if start > end or not (
            _fits(head, segments, 0, captured) and _fits(tail, segments, end, captured)
        ):
            return None
        for run in self.runs[1:-1]:
            places = range(start, end - len(run) + 1)
            at = next((at for at in places if _fits(run, segments, at, captured)), None)
            if at is None:
                return None
            start = at + len(run)
        return captured

    @property
    def text(self) -> str:
        segments = [text for run in self.runs for text in ("**", *(each.text for each in run))]
        return "/" + "/".join(segments[1:])

    @property
    def placeholders(self) -> list[str]:
        return [name for run in self.runs for segment in run for name in segment.names]

    def folded(self) -> "PathPattern":
        """The pattern for paths whose letter case has been folded."""
        return PathPattern(
            tuple(
                tuple(SegmentPattern(tuple(map(fold, each.literals)), each.names) for each in run)
                for run in self.runs
            )
        )

    def specimen(self) -> Segments:
        """A path that another pattern matches only if it matches all that this one does.

        No literal matches the NUL put for a placeholder, and only `**` matches an empty segment.
        """
        segments: Segments = []
        for run in self.runs:
            segments += ["\0".join(each.literals) for each in run] + [""]
        return segments[:-1]


def _fits(run: Run, segments: Segments, at: int, captured: Parameters) -> bool:
    for pattern in run:
        if not pattern.match(segments[at], captured):
            return False
        at += 1
    return True


def _flaw(text: str) -> str | None:
    segments = split(text)
    names = _PLACEHOLDER.findall(text)
    if len(text) > _MAX_LENGTH:
        return f"is longer than {_MAX_LENGTH} characters"
    if not text.startswith("/") and segments[:1] != ["**"]:
        return 'can never match: start it with "/"'
    if "?" in text or "#" in text:
        return "can never match: a path has no query or fragment"
    if not text.isprintable() or "\\" in text:
        return "can never match: it has a backslash or an invisible character"
    if any(decode_literal(segment) in ("", ".", "..") for segment in segments):
        return 'can never match: remove "//", "." and ".." from it'
    if any("*" in segment and segment != "**" for segment in segments):
        return 'has a stray "*": write {name} for one segment, ** for many, or %2A for a star'
    if any(segment.startswith(":") for segment in segments):
        return "has a :name; write a placeholder as {name}, or a leading colon as %3A"
    if set("{}") & set(_PLACEHOLDER.sub("", text)):
        return "has a broken placeholder; write it like {name}"
    if "}{" in text:
        return "needs some text between its placeholders"
    if len(set(names)) < len(names):
        return "uses one placeholder name twice"
    return None
