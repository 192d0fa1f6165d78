"""When a canary is due, by the pace of the real holds that it must pass among."""

import secrets
from itertools import pairwise

from holdshort.base.ids import new_id
from holdshort.core.holds import records, twins
from holdshort.core.holds.model import CANARY, Hold
from holdshort.store.interface import Transaction

_MOST_RECENT = 50
_LONGEST_DELAY = 3600
_FIRST_GAP = 10
_ASKED_A_PERSON = f"""kind = 'request' AND raised_by = 'policy' AND grant_id IS NULL
    AND fingerprint NOT LIKE '{CANARY}%'"""
_random = secrets.SystemRandom()


def maybe_order(tx: Transaction, rate: float) -> None:
    """With probability `rate`, schedule a canary after a delay like that between real holds."""
    if _random.random() >= rate:
        return
    times = [each.created_at for each in recent_real(tx)]
    gap = _random.choice([later - sooner for later, sooner in pairwise(times)] or [_FIRST_GAP])
    delay = min(gap, _LONGEST_DELAY) * _random.uniform(0.5, 1.5)
    tx.insert("canaries_due", id=new_id("d"), due_at=tx.now + delay)


def is_any_due(tx: Transaction) -> bool:
    return (
        tx.row("SELECT id FROM canaries_due WHERE due_at <= :now LIMIT 1", now=tx.now) is not None
    )


def claim_order(tx: Transaction) -> bool:
    """Claim one due canary. Long overdue ones are dropped, or they would come in a burst."""
    tx.execute("DELETE FROM canaries_due WHERE due_at < :stale", stale=tx.now - _LONGEST_DELAY)
    return bool(
        tx.execute(
            """DELETE FROM canaries_due WHERE id IN
            (SELECT id FROM canaries_due WHERE due_at <= :now ORDER BY due_at LIMIT 1)""",
            now=tx.now,
        )
    )


def recent_real(tx: Transaction) -> list[Hold]:
    """Recent holds that the policy put to a person, newest first."""
    latest = f"{_ASKED_A_PERSON} ORDER BY seq DESC LIMIT {_MOST_RECENT}"
    since = tx.now - twins.RECENT_SECONDS
    return [each for each in records.select(tx, latest) if each.created_at > since]
