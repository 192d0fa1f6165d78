"""A person gives a standing grant: this agent, this rule, for so long, at most so many times."""

from collections.abc import Iterable
from typing import Protocol

from holdshort.holds import grants, kills
from holdshort.holds.errors import Conflict, NotAllowed, Ungrantable
from holdshort.holds.grants import Grant, Kind, Terms
from holdshort.holds.quorum import Who
from holdshort.policy.rules import Rule
from holdshort.policy.verdict import DEFAULT_RULE
from holdshort.store.interface import Transaction

LONGEST_SECONDS = 86_400
MOST_USES = 10_000


class Rules(Protocol):
    def knows_rule(self, name: str) -> bool: ...

    def rule_named(self, name: str) -> Rule | None: ...


def give(
    tx: Transaction,
    who: Who,
    policy: Rules,
    *,
    agent: str,
    rule: str,
    host: str | None,
    duration: float,
    count: int,
    reason: str | None = None,
    local_kills: Iterable[kills.Kill] = (),
) -> Grant:
    _check(who, policy, rule, host)
    for kill in (*local_kills, *kills.in_force(tx)):
        if kill.scope.overlaps(agent, rule, host):
            raise Conflict(f"This cannot be granted while kill {kill.id} is in force.")
    terms = Terms(
        kind=Kind.STANDING,
        agent=agent,
        rule=rule,
        host=host,
        person=who.person,
        groups=who.groups,
        reason=reason,
        count=count,
        expires_at=tx.now + duration,
    )
    return grants.add(tx, terms)


def _check(who: Who, policy: Rules, name: str, host: str | None) -> None:
    """What the rule itself shows. What it inherits is known only for a request, at each use."""
    if name == DEFAULT_RULE:
        if host is None:
            raise Ungrantable(f'Rule "{name}" applies everywhere, so its grant needs a host.')
        return
    if (rule := policy.rule_named(name)) is None:
        if policy.knows_rule(name):
            raise Ungrantable(f'What "{name}" raises is always for a person to see.')
        raise Ungrantable(f'The policy has no rule "{name}".')
    if rule.deny is not None or rule.tier not in (None, 1):
        outcome = "denies" if rule.deny else f"is tier {rule.tier}"
        raise Ungrantable(f'Rule "{name}" {outcome}, and a grant is for tier 1 only.')
    if (asked := rule.approvers) and asked.count > 1:
        raise Ungrantable(f'Rule "{name}" needs {asked.count} people, so no one can grant it.')
    if asked and asked.group not in (None, *who.groups):
        raise NotAllowed(f'Rule "{name}" is for group "{asked.group}", which you are not in.')
