"""Purging what was sent and answered. Holds, decisions and the audit chain stay.

A purge cannot be undone, so age is not read off the clock, which may be wrong. It is counted in
steps, from one look at the clock to the next, and no step counts for more than a tenth of the
retention. Marks in the store keep that count, and say which records existed at each point of it.
"""

from holdshort.audit import chain
from holdshort.policy.schema.files import Limits
from holdshort.store.interface import Row, Transaction

_BATCH = 100
_DETAILS_BATCH = 5000
_MARKS_IN_A_RETENTION = 100
_FEWEST_STEPS_IN_A_RETENTION = 10
# Longer than the gap between two purges, so that a step of a clock that is right counts in full.
_ALWAYS_COUNTED_SECONDS = 120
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
    "scopes",
    "plan_steps",
)
_KEPT = "size > 0 AND state NOT IN ('pending', 'approved', 'sending')"
# A hold that ended in the future was stamped by a wrong clock, so its `seq` alone dates it.
_IS_DUE = "seq <= :last_hold AND (changed_at <= :marked_at OR changed_at > :now)"


def purge(tx: Transaction, limits: Limits) -> bool:
    """Purge some of what is past its time, or past the room for it. Returns whether any was."""
    mark = _newest_due_mark(tx, limits.retention)
    (kept,) = tx.rows(f"SELECT coalesce(sum(size), 0) AS size FROM holds WHERE {_KEPT}")
    excess, purged = kept["size"] - limits.retained_bytes, []
    for hold in tx.rows(
        f"""SELECT id, size, {_IS_DUE} AS is_due FROM holds
        WHERE {_KEPT} AND (:is_full OR {_IS_DUE}) ORDER BY changed_at LIMIT :batch""",
        last_hold=mark["last_hold"],
        marked_at=mark["marked_at"],
        now=tx.now,
        is_full=excess > 0,
        batch=_BATCH,
    ):
        if not hold["is_due"] and excess <= 0:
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
        (SELECT seq FROM audit_details WHERE seq <= :last_event LIMIT :batch)""",
        last_event=mark["last_event"],
        batch=_DETAILS_BATCH,
    )
    return bool(purged or details)


def _newest_due_mark(tx: Transaction, retention: float) -> Row:
    mark = tx.row(
        "SELECT * FROM retention_marks WHERE counted <= :due ORDER BY id DESC LIMIT 1",
        due=_count_time(tx, retention) - retention,
    )
    if mark is None:
        return {"marked_at": 0.0, "last_event": 0, "last_hold": 0}
    tx.execute("DELETE FROM retention_marks WHERE id < :id", id=mark["id"])
    return mark


def _count_time(tx: Transaction, retention: float) -> float:
    """The count now, in seconds. It leaves a mark, unless the last one is recent."""
    counted = 0.0
    if last := tx.row("SELECT * FROM retention_marks ORDER BY id DESC LIMIT 1"):
        step = tx.now - last["marked_at"]
        longest = max(retention / _FEWEST_STEPS_IN_A_RETENTION, _ALWAYS_COUNTED_SECONDS)
        # A step back counts too, so putting a clock right undoes what its jump added.
        counted = float(last["counted"] + max(-longest, min(step, longest)))
        if abs(step) < retention / _MARKS_IN_A_RETENTION:
            return counted
    (holds,) = tx.rows("SELECT coalesce(max(seq), 0) AS seq FROM holds")
    tx.insert(
        "retention_marks",
        marked_at=tx.now,
        counted=counted,
        last_event=chain.head(tx)[0],
        last_hold=holds["seq"],
    )
    return counted
