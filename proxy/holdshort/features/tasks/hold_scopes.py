"""Stores each hold's scope, for the offer to its approver and for a task that is given later."""

from collections.abc import Sequence

from holdshort.core.holds import batches
from holdshort.features.tasks.scopes import RequestScope
from holdshort.store.interface import Transaction

# A canary must pass for a real hold, so it has the scope of the one that it was made from.
_OF_HOLDS = """SELECT holds.id AS hold, resource, scope, noun, merges, notice, account FROM holds
    LEFT JOIN canaries ON canaries.hold = holds.id
    JOIN scopes ON scopes.hold = coalesce(canaries.source, holds.id)
    WHERE holds.id IN ({holds})"""


def save(tx: Transaction, hold_id: str, found: RequestScope) -> None:
    columns = ("resource", "scope", "noun", "merges", "notice", "account")
    tx.insert("scopes", hold=hold_id, **{name: getattr(found, name) for name in columns})


def load_each(tx: Transaction, hold_ids: Sequence[str]) -> dict[str, RequestScope]:
    return {
        hold_id: RequestScope(
            row["resource"],
            row["scope"],
            row["noun"],
            bool(row["merges"]),
            row["notice"],
            account=row["account"],
        )
        for hold_id, (row,) in batches.by_hold(tx, _OF_HOLDS, hold_ids).items()
    }
