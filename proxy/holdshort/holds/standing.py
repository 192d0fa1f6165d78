"""A person gives a standing grant: this agent, this rule, for so long, at most so many times."""

from collections.abc import Iterable

from holdshort.holds import grants, kills
from holdshort.holds.errors import Conflict
from holdshort.holds.grants import Grant, Kind, Terms
from holdshort.store.interface import Transaction

LONGEST_SECONDS = 86_400
MOST_USES = 10_000


def give(
    tx: Transaction,
    *,
    agent: str,
    rule: str,
    host: str | None,
    person: str,
    groups: tuple[str, ...],
    duration: float,
    count: int,
    reason: str | None = None,
    local_kills: Iterable[kills.Kill] = (),
) -> Grant:
    for kill in (*local_kills, *kills.in_force(tx)):
        if kill.scope.overlaps(agent, rule, host):
            raise Conflict(f"This cannot be granted while kill {kill.id} is in force.")
    terms = Terms(
        kind=Kind.STANDING,
        agent=agent,
        rule=rule,
        host=host,
        person=person,
        groups=groups,
        reason=reason,
        count=count,
        expires_at=tx.now + duration,
    )
    return grants.add(tx, terms)
