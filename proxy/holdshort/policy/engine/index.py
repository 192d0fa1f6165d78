"""Finds the rules that match a request, in a time that does not grow with their number."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product
from operator import attrgetter

from holdshort.policy.patterns.hosts import HostPattern, names_matching
from holdshort.policy.patterns.path_readings import Segments
from holdshort.policy.patterns.paths import PathPattern, SegmentPattern
from holdshort.policy.schema.rules import Match

_ANY_PATH = PathPattern()
_BY_PLACE = attrgetter("place")


@dataclass(frozen=True, slots=True)
class IndexedRoute:
    """One of a rule's paths."""

    place: int
    """Of the rule, in its file."""
    methods: frozenset[str]
    path: PathPattern
    folded_path: PathPattern
    takes_any_path: bool

    def takes(self, method: str | None) -> bool:
        return not self.methods or method in self.methods


@dataclass(slots=True)
class Tree:
    """Routes by their segments, with letter case folded."""

    routes: list[IndexedRoute] = field(default_factory=list)
    literal: dict[str, "Tree"] = field(default_factory=dict)
    affixed: dict[tuple[int, int], dict[tuple[str, str], "Tree"]] = field(default_factory=dict)
    """Segments with placeholders: by the lengths of their prefix and suffix, then by the text."""
    tails: "Tree | None" = None
    """Routes that go on with `**`, by their last segments, read backwards."""

    def add(self, route: IndexedRoute) -> None:
        head, *rest = route.folded_path.runs
        tree = self._descend(head)
        if rest:
            tree.tails = tree.tails or Tree()
            tree = tree.tails._descend(reversed(rest[-1]))
        tree.routes.append(route)

    def _descend(self, run: Iterable[SegmentPattern]) -> "Tree":
        tree = self
        for segment in run:
            prefix, suffix = segment.literals[0], segment.literals[-1]
            if segment.names:
                children = tree.affixed.setdefault((len(prefix), len(suffix)), {})
                tree = children.setdefault((prefix, suffix), Tree())
            else:
                tree = tree.literal.setdefault(prefix, Tree())
        return tree


class RuleIndex:
    def __init__(self) -> None:
        self._hosts: dict[str, dict[tuple[int | None, str | None], Tree]] = {}

    def add(self, place: int, match: Match) -> None:
        methods = frozenset(match.method)
        routes = [
            IndexedRoute(place, methods, path, path.folded(), path == _ANY_PATH)
            for path in match.path or [_ANY_PATH]
        ]
        for host, agent in product(match.host or [HostPattern()], match.agent or [None]):
            tree = self._hosts.setdefault(host.name, {}).setdefault((host.port, agent), Tree())
            for route in routes:
                tree.add(route)

    def trees(self, host: str, port: int | None, agent: str | None) -> list[Tree]:
        """All that apply. None stands for a port or an agent that no rule names."""
        if not self._hosts:
            return []
        return [
            scopes[scope]
            for name in names_matching(host)
            if (scopes := self._hosts.get(name))
            for scope in ((None, None), (port, None), (None, agent), (port, agent))
            if scope in scopes
        ]


def candidates(trees: list[Tree], folded: Segments) -> list[IndexedRoute]:
    """Every route that matches the folded path, and a few that may not, in the rules' order."""
    routes: list[IndexedRoute] = []
    tails: list[Tree] = []
    for segment in folded:
        for tree in trees:
            if tree.tails:
                tails.append(tree.tails)
        if not (trees := _step(trees, segment)):
            break
    for tree in trees:
        routes += tree.routes
        if tree.tails:
            tails.append(tree.tails)
    backwards = reversed(folded)
    while tails:
        for tree in tails:
            routes += tree.routes
        last = next(backwards, None)
        tails = [] if last is None else _step(tails, last)
    routes.sort(key=_BY_PLACE)
    return routes


def _step(trees: list[Tree], segment: str) -> list[Tree]:
    found = []
    for tree in trees:
        if child := tree.literal.get(segment):
            found.append(child)
        for (before, after), children in tree.affixed.items():
            if child := children.get((segment[:before], segment[len(segment) - after :])):
                found.append(child)
    return found
