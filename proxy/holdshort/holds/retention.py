"""Purging what was sent and answered. Holds, decisions and the audit chain stay."""

from holdshort.audit import chain
from holdshort.holds import links
from holdshort.policy.schema import Limits
from holdshort.store.interface import Transaction

_BATCH = 100
_DETAILS_BATCH = 5000
_CONTENTS = (
    "descriptions",
    "bodies",
    "answers",
    "retry_keys",
    "twins",
    "evaluations",
    "envelopes",
    "sketches",
    "replies",
)
_KEPT = "size > 0 AND state NOT IN ('pending', 'approved', 'sending')"


def purge(tx: Transaction, limits: Limits) -> bool:
    """Purge some of what is past its time, or past the room for it. Returns whether any was."""
    links.forget_old(tx)
    cutoff = tx.now - limits.retention
    (kept,) = tx.rows(f"SELECT coalesce(sum(size), 0) AS size FROM holds WHERE {_KEPT}")
    excess, purged = kept["size"] - limits.retained_bytes, []
    for hold in tx.rows(
        f"SELECT id, size, changed_at FROM holds WHERE {_KEPT} ORDER BY changed_at LIMIT :batch",
        batch=_BATCH,
    ):
        if hold["changed_at"] > cutoff and excess <= 0:
            break
        for table in _CONTENTS:
            tx.execute(f"DELETE FROM {table} WHERE hold = :id", id=hold["id"])
        tx.execute("UPDATE holds SET size = 0, answer = NULL WHERE id = :id", id=hold["id"])
        tx.execute("UPDATE canaries SET detail = NULL WHERE hold = :id", id=hold["id"])
        excess -= hold["size"]
        purged.append(hold["id"])
    if purged:
        chain.append(tx, "content.purged", chain.SYSTEM, holds=purged)
    details = tx.execute(
        """DELETE FROM audit_details WHERE seq IN
        (SELECT seq FROM audit_details WHERE written_at <= :cutoff LIMIT :batch)""",
        cutoff=cutoff,
        batch=_DETAILS_BATCH,
    )
    return bool(purged or details)
