"""The hints, such as read-only, that MCP servers give about their own tools."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from holdshort.policy.patterns.path_readings import Segments, fold, split
from holdshort.request.http import Request

_MOST_TOOLS = 20_000


class Hints(NamedTuple):
    read_only: bool
    destructive: bool
    listed: bool = True


NOT_A_TOOL = Hints(read_only=False, destructive=False, listed=False)
# MCP's own defaults, so that calling a tool before it is listed avoids no denial.
_UNLISTED = Hints(read_only=False, destructive=True, listed=False)


class ToolHints:
    """Keeps the hints of the tools that were listed last."""

    def __init__(self, known: Mapping[str, Hints] | None = None) -> None:
        self.known = dict(known or {})
        """By a hash of the server and the tool, since a server's path may hold its secret."""

    def learn(self, listing: Request, tool: str, hints: Hints) -> None:
        """`listing` is the request that the tool list answered."""
        key = _key(listing, split(listing.path), tool)
        self.known.pop(key, None)  # so that it becomes the newest
        self.known[key] = hints
        if len(self.known) > _MOST_TOOLS:
            del self.known[next(iter(self.known))]

    def of(self, request: Request, segments: Segments, tool: str, *, trusted: bool) -> Hints:
        """Only a server that the operator trusts can declare a tool read-only."""
        hints = self.known.get(_key(request, segments, tool), _UNLISTED)
        return hints._replace(read_only=trusted and hints.read_only and not hints.destructive)


def _key(request: Request, segments: Segments, tool: str) -> str:
    name = ascii((request.origin, fold("/".join(segments)), tool))
    return hashlib.blake2b(name.encode(), digest_size=16).hexdigest()
