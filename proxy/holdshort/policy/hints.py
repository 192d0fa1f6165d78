"""What MCP servers have said about their own tools."""

from typing import NamedTuple

from holdshort.actions.request import Request
from holdshort.policy.readings import Segments, fold, split

_MOST_SERVERS = 500
_MOST_TOOLS = 2000
_LONGEST_NAME = 256


class Hints(NamedTuple):
    read_only: bool = False
    destructive: bool = False


NO_HINTS = Hints()


class ToolHints:
    """Bounded, and in memory: a tool that it does not know is tier 1."""

    def __init__(self) -> None:
        self._servers: dict[tuple[str, str], dict[str, Hints]] = {}

    def learn(self, listing: Request, tool: str, hints: Hints) -> None:
        """`listing` is the request that the tool list answered."""
        server = _server(listing, split(listing.path))
        if server not in self._servers and len(self._servers) >= _MOST_SERVERS:
            return
        tools = self._servers.setdefault(server, {})
        if tool in tools or (len(tools) < _MOST_TOOLS and len(tool) <= _LONGEST_NAME):
            tools[tool] = hints

    def of(self, request: Request, segments: Segments, tool: str, *, trusted: bool) -> Hints:
        """Hints always raise, and lower only for a server that the operator trusts."""
        hints = self._servers.get(_server(request, segments), {}).get(tool, NO_HINTS)
        return Hints(trusted and hints.read_only and not hints.destructive, hints.destructive)


def _server(request: Request, segments: Segments) -> tuple[str, str]:
    return request.origin, fold("/".join(segments))
