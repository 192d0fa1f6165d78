"""Faults that show only when rules are read together."""

from collections.abc import Mapping
from itertools import product
from math import prod

from holdshort.policy.document import Document
from holdshort.policy.hosts import HostPattern
from holdshort.policy.index import RuleIndex, candidates
from holdshort.policy.paths import PathPattern
from holdshort.policy.readings import fold
from holdshort.policy.schema import Match, Rule

MAX_COMBINATIONS = 200_000


def check_rules(rules: Mapping[int, Rule], document: Document) -> None:
    """Reports to `document`, under whose `rules` key they stand at these places."""
    first_named: dict[str, int] = {}
    earlier = RuleIndex()
    combinations = 0
    for place, rule in rules.items():
        if (first := first_named.setdefault(rule.name, place)) != place:
            line = document.line(("rules", first, "name"))
            message = f'repeated rule name "{rule.name}"; it is also on line {line}'
            document.report(("rules", place, "name"), message)
        combinations += prod(len(values) or 1 for _, values in rule.match)
        if combinations > MAX_COMBINATIONS:
            message = f"more than {MAX_COMBINATIONS:,} combinations of agent, host, method and path"
            document.report(("rules", place), message)
            return
        if shadows := _shadows(rule.match, earlier):
            names = " and ".join(
                f'"{rules[each].name}" (line {document.line(("rules", each))})' for each in shadows
            )
            message = f'rule "{rule.name}" can never match: its requests go to {names}; move it up'
            document.report(("rules", place), message)
        earlier.add(place, rule.match)


def _shadows(match: Match, earlier: RuleIndex) -> list[int]:
    """The places of the rules that between them take all of `match`, if any do."""
    places = set()
    for host, agent, path in product(
        match.host or [HostPattern()], match.agent or [None], match.path or [PathPattern()]
    ):
        specimen = path.specimen()
        trees = earlier.trees(host.name, host.port, agent)
        routes = candidates(trees, [fold(segment) for segment in specimen])
        for method in match.method or [None]:
            takers = (r for r in routes if r.takes(method) and r.path.match(specimen) is not None)
            if (taker := next(takers, None)) is None:
                return []
            places.add(taker.place)
    return sorted(places)
