"""What the policy gates, in words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from holdshort.base.units import format_duration
from holdshort.features.oversight.report.listing import Listing, first
from holdshort.policy.policy import Policy
from holdshort.policy.schema.approvers import required
from holdshort.policy.schema.rules import Rule

_MOST_RULES = 300
_INHERITED = "inherited"


@dataclass(frozen=True, slots=True)
class OwnRule:
    name: str
    matches: tuple[str, ...]
    outcome: str
    demands: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class PackTally:
    name: str
    places: Listing[str]
    outcomes: Counter[str]


@dataclass(frozen=True, slots=True)
class Inventory:
    version: str
    is_built_in: bool
    rules: Listing[OwnRule]
    packs: tuple[PackTally, ...]
    tunnels: Listing[str]
    daily_cap: int | None
    canary_rate: float


def take(policy: Policy) -> Inventory:
    rules = [
        OwnRule(each.name, tuple(_matches(each.rule)), _outcome(each.rule), _demands(each.rule))
        for each in policy.rules.entries
    ]
    packs = tuple(
        PackTally(
            name,
            first([place.host.text for place in places], 2),
            Counter(_outcome(each.rule) for each in pack.rules.entries),
        )
        for name, pack in policy.shelf.packs.items()
        if (places := policy.shelf.places(pack))
    )
    return Inventory(
        version=policy.version,
        is_built_in=not policy.sources,
        rules=first(rules, _MOST_RULES),
        packs=packs,
        tunnels=first([host.text for host in policy.written.tunnel], 50),
        daily_cap=policy.written.review.daily_cap,
        canary_rate=policy.written.review.canary_rate,
    )


def _outcome(rule: Rule) -> str:
    if rule.deny is not None:
        return "deny"
    return _INHERITED if rule.tier is None else f"tier {rule.tier}"


def _matches(rule: Rule) -> Iterator[str]:
    for key, values in rule.match:
        if values:
            texts = (each if isinstance(each, str) else each.text for each in values)
            yield f"{key}: {', '.join(texts)}"
    if rule.when:
        yield f"when: {rule.when.source}"


def _demands(rule: Rule) -> tuple[str, ...]:
    demands = [f"Approvals: {each}" for each in required(rule.approvers, rule.escalate, ())]
    if rule.min_reading:
        demands.append(f"At least {format_duration(rule.min_reading, exact=True)} of reading")
    if budget := rule.budget:
        window = format_duration(budget.per, exact=True)
        demands.append(f"Held past a budget of {budget.limit:,.10g} in {window}")
    return tuple(demands)
