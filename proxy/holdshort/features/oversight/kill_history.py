"""What became of each kill: how far it reached, what it revoked, and who lifted it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from holdshort.core.kills import kills
from holdshort.core.kills.kills import Kill
from holdshort.features.fleet import confirmations
from holdshort.features.fleet.confirmations import Confirmation
from holdshort.features.oversight.events import of_type, time_of
from holdshort.store.interface import Transaction

_LATE_SECONDS = 2


@dataclass(frozen=True, slots=True)
class RevokedGrant:
    id: str
    kind: str
    agent: str
    rule: str
    person: str


@dataclass(frozen=True, slots=True)
class KillHistory:
    kill: Kill
    recorded_at: float
    """When the store took it. Until then, only the node that it was given to knew of it."""
    proxies: Sequence[Confirmation]
    revoked: Sequence[str]
    """The holds that lost their approval, or the approvals that they had so far."""
    revoked_grants: Sequence[RevokedGrant]
    lifted_at: float | None
    lifted_by: str | None
    lifted_because: str | None

    @property
    def was_recorded_late(self) -> bool:
        return self.recorded_at - self.kill.created_at > _LATE_SECONDS


def grant_revocation(kill_id: str) -> str:
    """The cause by which a kill's grants are found."""
    return f"Kill {kill_id} revoked it."


def of_each(tx: Transaction, kill_ids: Sequence[str]) -> list[KillHistory]:
    """Leaves out an id that the store does not have."""
    given = {str(event.get("kill")): event for event in of_type(tx, "kill.set")}
    lifted = {str(event.get("kill")): event for event in of_type(tx, "kill.lifted")}
    revoked, grants = _revoked_holds(tx), _revoked_grants(tx)

    def history(kill: Kill) -> KillHistory:
        (row,) = tx.rows("SELECT lifted_at FROM kills WHERE id = :id", id=kill.id)
        lifting = lifted.get(kill.id, {})
        return KillHistory(
            kill=kill,
            recorded_at=time_of(given.get(kill.id, {})) or kill.created_at,
            proxies=confirmations.of_kill(tx, kill.id),
            revoked=list(dict.fromkeys(revoked[kill.id])),
            revoked_grants=grants[grant_revocation(kill.id)],
            lifted_at=row["lifted_at"],
            lifted_by=lifting.get("actor"),
            lifted_because=lifting.get("reason"),
        )

    return [history(kill) for each in kill_ids if (kill := kills.find(tx, each))]


def page(tx: Transaction, *, limit: int, skipped: int) -> tuple[list[KillHistory], bool]:
    """Those in force and then the rest, each newest first. Also whether there are more."""
    rows = tx.rows(
        """SELECT id FROM kills ORDER BY lifted_at IS NOT NULL, created_at DESC, id
        LIMIT :limit OFFSET :skipped""",
        limit=limit + 1,
        skipped=skipped,
    )
    return of_each(tx, [row["id"] for row in rows[:limit]]), len(rows) > limit


def _revoked_holds(tx: Transaction) -> defaultdict[str, list[str]]:
    by_kill: defaultdict[str, list[str]] = defaultdict(list)
    for row in tx.rows(
        """SELECT id, killed_by FROM holds WHERE state = 'revoked' AND killed_by IS NOT NULL
        ORDER BY seq"""
    ):
        by_kill[row["killed_by"]].append(row["id"])
    for event in of_type(tx, "hold.endorsement_revoked"):
        by_kill[str(event.get("kill"))].append(str(event.get("hold")))
    return by_kill


def _revoked_grants(tx: Transaction) -> defaultdict[str, list[RevokedGrant]]:
    by_cause: defaultdict[str, list[RevokedGrant]] = defaultdict(list)
    for row in tx.rows(
        """SELECT id, kind, agent, rule, person, cause FROM grants WHERE state = 'revoked'
        ORDER BY seq"""
    ):
        by_cause[row["cause"]].append(RevokedGrant(*(row[key] for key in RevokedGrant.__slots__)))
    return by_cause
