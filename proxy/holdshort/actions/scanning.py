"""Linear-time search in an agent's bytes."""

from collections.abc import Iterator
from typing import Any

import re2

from holdshort.actions.encoding import Unreadable

MAX_MATCHES = 50_000

type Span = tuple[int, int]


class Pattern:
    """An RE2 pattern over raw bytes, which need not be valid text."""

    def __init__(self, source: str) -> None:
        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        options.log_errors = False
        self._compiled = re2.compile(source.encode(), options)

    def spans(self, data: bytes) -> Iterator[list[Span]]:
        """For each match, the spans of the groups that took part in it."""
        groups = range(1, self._compiled.groups + 1)
        for count, match in enumerate(self._compiled.finditer(data)):
            if count == MAX_MATCHES:
                raise Unreadable(f"More than {MAX_MATCHES:,} values look like credentials.")
            yield [span for span in map(match.span, groups) if span[0] >= 0]

    def search(self, data: bytes) -> Any:
        return self._compiled.search(data)

    def matches(self, data: bytes) -> bool:
        """Whether it matches all of `data`."""
        return self._compiled.fullmatch(data) is not None
