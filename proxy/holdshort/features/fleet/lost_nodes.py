"""Clears up after the nodes of a fleet that have stopped answering."""

from holdshort.core.holds import matching, records
from holdshort.core.holds.upkeep import OF_ENDED_NODES, recover
from holdshort.features.fleet import nodes
from holdshort.store.interface import Transaction

_OF_THE_SILENT = f"node NOT IN (SELECT id FROM nodes WHERE {nodes.IS_LIVE})"


def needs_sweep(tx: Transaction) -> bool:
    """Whether `sweep` has work."""
    return nodes.is_any_overdue(tx) or bool(
        tx.row(f"SELECT id FROM attendees WHERE {_OF_THE_SILENT} LIMIT 1", now=tx.now)
        or records.select(
            tx, f"(state = 'sending' OR answer = 'coming') AND {OF_ENDED_NODES} LIMIT 1", node=""
        )
    )


def sweep(tx: Transaction) -> None:
    nodes.give_up_overdue(tx)
    recover(tx)
    # Detach their clients before the lease ends, so that a retry on another node gets the hold.
    for attendee in tx.rows(f"SELECT id FROM attendees WHERE {_OF_THE_SILENT}", now=tx.now):
        matching.leave(tx, attendee["id"], cut_off=True)
