"""Rows written straight into a store, in numbers that requests would take too long to make."""

import asyncio

from holdshort.base.files import prepare_data_dir
from holdshort.store.sqlite import SqliteStore, exclusively

ENDED, YEAR, MONTH = 1_000_000, 365 * 86_400, 29 * 86_400


def make(folder):
    """A year of holds that were approved and sent. The last month's still have a size."""
    prepare_data_dir(folder)
    asyncio.run(SqliteStore.open(folder).close())
    with exclusively(folder) as (tx, _):
        tx.execute("PRAGMA cache_size = -100000")
        # Every key ascends, so that each index only grows at its end.
        tx.execute(
            """WITH RECURSIVE n(i, at) AS (SELECT 1, :start UNION ALL
                SELECT i + 1, at + :gap FROM n WHERE i < :count)
            INSERT INTO holds (id, kind, raised_by, state, agent, method, host, tier, effect, rule,
                fingerprint, digest, size, created_at, changed_at, expires_at, approval_valid)
            SELECT printf('h_%012d', i), 'request', 'policy', 'sent', 'agent', 'POST', 'a.test', 1,
                'write', 'default', printf('%012d', i), '', iif(at > :kept, 1000, 0), at, at, at, 0
            FROM n""",
            count=ENDED,
            start=tx.now - YEAR,
            gap=YEAR / ENDED,
            kept=tx.now - MONTH,
        )
        tx.execute(
            """INSERT INTO decisions (hold, person, verdict, digest, decided_at)
            SELECT id, 'approver-1', 'approve', digest, created_at FROM holds"""
        )


def copy_pending(folder, times):
    """Each copy is a pending hold like its original, with no client waiting."""
    with exclusively(folder) as (tx, _):
        (last,) = tx.rows("SELECT max(seq) AS seq FROM holds")
        originals = "SELECT id FROM holds WHERE state = 'pending' AND seq <= :last"
        for table, key in (("holds", "id"), ("descriptions", "hold"), ("twins", "hold")):
            columns = [row["name"] for row in tx.rows(f"PRAGMA table_info({table})")]
            changed = {"seq": "NULL", key: f"{key} || :copy", "fingerprint": "fingerprint || :copy"}
            values = ", ".join(changed.get(name, name) for name in columns)
            rows = f"SELECT {values} FROM {table} WHERE {key} IN ({originals})"
            for copy in range(times):
                tx.execute(f"INSERT INTO {table} {rows}", copy=str(copy), last=last["seq"])
