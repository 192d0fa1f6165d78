"""Whether this node's database role is a sidecar's, and so must leave some jobs to others."""

from holdshort.store.interface import Store, Transaction


async def is_limited(store: Store) -> bool:
    return store.is_shared and await store.read(_cannot_make_tokens)


def _cannot_make_tokens(tx: Transaction) -> bool:
    """The role's triggers recognise a sidecar by this same test."""
    (row,) = tx.rows("SELECT has_table_privilege('tokens', 'INSERT') AS may")
    return not row["may"]
