"""Keeps a fleet from starting a write ahead of a kill that the store could not take.

Only the node that was given such a kill knows of it. That node announces it with each heartbeat,
which needs no lock. So a write waits while a kill is announced, and after an outage until every
running node has had a heartbeat, or has been given up.
"""

from collections.abc import Iterable

from holdshort.core.hooks import HoldHooks
from holdshort.store.interface import Postponed, Transaction


def announce(tx: Transaction, node_id: str, kill_ids: Iterable[str]) -> None:
    """Add an unconfirmed row for each kill. One whose kill is not stored is an announcement."""
    for kill_id in kill_ids:
        tx.execute(
            """INSERT INTO kill_confirmations (kill, node) VALUES (:kill, :node)
            ON CONFLICT DO NOTHING""",
            kill=kill_id,
            node=node_id,
        )


class FleetHoldHooks(HoldHooks):
    def before_sending(self, tx: Transaction) -> None:
        if tx.connected_for is not None and (
            node := tx.row(
                """SELECT name FROM nodes WHERE ended_at IS NULL AND (last_contact < :outage_end
                    OR id IN (SELECT node FROM kill_confirmations WHERE confirmed_at IS NULL
                        AND NOT EXISTS (SELECT id FROM kills WHERE kills.id = kill))
                ) LIMIT 1""",
                outage_end=tx.now - tx.connected_for,
            )
        ):
            raise Postponed(f'Node "{node["name"]}" may have a kill that the store lacks.')
