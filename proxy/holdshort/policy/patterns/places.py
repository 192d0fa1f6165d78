"""Where a pack applies: a host, and the path below which its own paths begin."""

from dataclasses import dataclass
from typing import Self

from holdshort.policy.patterns.hosts import HostPattern
from holdshort.policy.patterns.path_readings import Segments
from holdshort.policy.patterns.paths import PathPattern


@dataclass(frozen=True, slots=True)
class Place:
    host: HostPattern
    prefix: PathPattern | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        authority, _, path = text.removeprefix("https://").removeprefix("http://").partition("/")
        if "**" in path:
            raise ValueError(f'place "{text}" cannot have "**"; write {{name}} for one segment')
        prefix = PathPattern.parse(f"/{path}") if path.strip("/") else None
        return cls(HostPattern.parse(authority), prefix)

    @property
    def depth(self) -> int:
        return len(self.prefix.runs[0]) if self.prefix else 0

    def contains(self, segments: Segments, folded: Segments) -> bool | None:
        """Whether the path is under this place. None if only when letter case is ignored."""
        if self.prefix is None or self.prefix.match(segments[: self.depth]) is not None:
            return True
        return None if self.prefix.folded().match(folded[: self.depth]) is not None else False
