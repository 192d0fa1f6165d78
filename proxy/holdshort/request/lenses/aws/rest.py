"""Lambda and SES v2, where the method and path name the operation."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from urllib.parse import unquote

from holdshort.request.action import Action, Fields
from holdshort.request.lenses.aws.calls import actions_of, dry_run
from holdshort.request.lenses.aws.endpoints import AwsEndpoint
from holdshort.request.lenses.aws.tables import rows
from holdshort.request.parsed import Parsed


@dataclass(frozen=True, slots=True)
class _Route:
    name: str
    path: tuple[str, ...]
    flag: str
    """A parameter that the query must have, if any."""


def read(parsed: Parsed, endpoint: AwsEndpoint, method: str, segments: list[str]) -> list[Action]:
    for route in _routes().get((endpoint.service, method, len(segments)), ()):
        pairs = list(zip(route.path, segments, strict=True))
        fixed = [(part, segment) for part, segment in pairs if part[0] != "{"]
        if any(part != segment.lower() for part, segment in fixed):
            continue
        if route.flag and parsed.query.get(route.flag) is None:
            continue
        labels = {part[1:-1]: unquote(segment) for part, segment in pairs if part[0] == "{"}
        actions = _actions(parsed, endpoint.service, route.name, method, labels)
        exact = all(part == segment for part, segment in fixed)
        return actions if exact else [*actions, Action()]
    return []


def _actions(
    parsed: Parsed, service: str, name: str, method: str, labels: dict[str, str]
) -> list[Action]:
    # What an invocation carries is the function's own payload.
    given = parsed.query if method == "GET" or name.startswith("Invoke") else parsed.params
    value = given.value if isinstance(given.value, dict) else {}
    args = Fields(labels | value | labels, given.ambiguous, given.problem)
    request = parsed.request
    if (
        name == "Invoke"
        and request.header("x-amz-invocation-type") == "DryRun"
        and not request.query
    ):
        return [dry_run(service, name, args)]
    return actions_of(service, name, args, None)


@cache
def _routes() -> dict[tuple[str, str, int], list[_Route]]:
    """By service, method and number of segments, with the most specific first."""
    routes = defaultdict(list)
    for service, method, target, name in rows("routes"):
        path, _, query = target.partition("?")
        parts = tuple(path.split("/")[1:])
        routes[service, method, len(parts)].append(_Route(name, parts, query.partition("=")[0]))
    for each in routes.values():
        each.sort(key=lambda route: (not route.flag, [part[0] == "{" for part in route.path]))
    return dict(routes)
