"""The operator's rules, then the default, over every reading of a request."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from holdshort.actions.effect import Effect
from holdshort.actions.request import Request
from holdshort.policy.hosts import HostPattern
from holdshort.policy.index import RuleIndex, Tree, candidates
from holdshort.policy.paths import PathPattern
from holdshort.policy.readings import Segments, TooManyReadings, fold, readings
from holdshort.policy.schema import DEFAULT_RULE, Defaults, Rule
from holdshort.policy.verdict import Verdict

_READ = Verdict(0, Effect.READ, DEFAULT_RULE)
_WRITE = Verdict(1, Effect.WRITE, DEFAULT_RULE)
_DESTROY = Verdict(1, Effect.DESTROY, DEFAULT_RULE)
_TANGLED = "This path can be read in too many ways to judge. Send it in its plain form."


class Policy:
    def __init__(self, defaults: Defaults, rules: Sequence[Rule]) -> None:
        self.defaults = defaults
        self.version = _digest(defaults, rules)
        self.rule_names = (*(rule.name for rule in rules), DEFAULT_RULE)
        """Every name that a verdict can bear."""
        self._rules = tuple(rules)
        self._index = RuleIndex()
        for place, rule in enumerate(rules):
            self._index.add(place, rule.match)

    def judge(self, request: Request, agent: str) -> Verdict:
        """The strictest verdict over the readings that an origin could make of the request."""
        trees = self._index.trees(request.host, request.port, agent)
        if not trees:
            return _default(request.method)
        try:
            verdicts = self._verdicts(trees, request)
            literal, how = next(verdicts)
        except TooManyReadings:
            # One of the readings not tried could be denied, so a hold would not do.
            return replace(_default(request.method), tier=2, denial=_TANGLED)
        strictest = literal
        for verdict, steps in verdicts:
            if _rank(verdict) > _rank(strictest):
                strictest, how = verdict, steps
        if strictest.strictness == literal.strictness:
            return strictest
        return replace(strictest, notes=(f"Judged as read by an origin that {' and '.join(how)}.",))

    def _verdicts(
        self, trees: list[Tree], request: Request
    ) -> Iterator[tuple[Verdict, tuple[str, ...]]]:
        """Each with what an origin would do to earn it. The literal one is first."""
        methods: dict[str, tuple[str, ...]] = {request.method: ()}
        methods.setdefault(request.method.upper(), ("ignores the method's letter case",))
        path = request.path if any(tree.looks_at_paths for tree in trees) else "/"
        for segments, path_steps in readings(path):
            for method, method_steps in methods.items():
                exact, caseless = self._first_matches(trees, method, segments)
                steps = method_steps + path_steps
                yield _verdict(exact, method), steps
                if caseless is not exact:
                    yield _verdict(caseless, method), (*steps, "ignores the path's letter case")

    def _first_matches(
        self, trees: list[Tree], method: str, segments: Segments
    ) -> tuple[Rule | None, Rule | None]:
        """The first rule to match letter for letter, and the first to match in any case."""
        folded = fold("/".join(segments)).split("/") if segments else []
        caseless = None
        for route in candidates(trees, folded):
            if route.takes(method):
                rule = self._rules[route.place]
                if route.path.match(segments) is not None:
                    return rule, caseless or rule
                if caseless is None and route.folded_path.match(folded) is not None:
                    caseless = rule
        return None, caseless


def _default(method: str) -> Verdict:
    if method in ("GET", "HEAD", "OPTIONS"):
        return _READ
    return _DESTROY if method.upper() == "DELETE" else _WRITE


def _verdict(rule: Rule | None, method: str) -> Verdict:
    inherited = _default(method)
    if rule is None:
        return inherited
    tier = 2 if rule.deny else inherited.tier if rule.tier is None else rule.tier
    return Verdict(tier, rule.effect or inherited.effect, rule.name, rule.deny)


def _rank(verdict: Verdict) -> tuple[object, ...]:
    """Between equals a named rule wins, so that a respelling escapes no kill of that rule."""
    return *verdict.strictness, verdict.rule != DEFAULT_RULE


def _spelt(alternatives: Sequence[object]) -> list[str]:
    matches_all = HostPattern() in alternatives or PathPattern() in alternatives
    return [] if matches_all else sorted(set(map(repr, alternatives)))


def _digest(defaults: Defaults, rules: Sequence[Rule]) -> str:
    """Blind to layout, comments, and the order of keys and of alternatives."""
    meaning = [
        {**dict(rule), "match": [_spelt(values) for _, values in rule.match]} for rule in rules
    ]
    return hashlib.sha256(ascii((dict(defaults), meaning)).encode()).hexdigest()[:12]
