"""How long vigilance takes over a million holds, and what it delays. Run: make bench-vigilance"""

import asyncio
import resource
import tempfile
import time
from pathlib import Path

from holdshort.audit import chain
from holdshort.features.oversight.vigilance import Period, TimeSpan, measure_in_steps
from holdshort.store.sqlite import SqliteStore

HOLDS, DAYS, DAY = 1_000_000, 365, 86_400


def fill(tx):
    """Made-up rows for a year: 20 rules, 13 approvers, and one rejection in 17."""
    tx.execute(
        """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :holds)
        INSERT INTO holds (id, kind, raised_by, state, agent, method, host, tier, effect, rule,
            fingerprint, digest, size, created_at, changed_at, expires_at, approval_valid)
        SELECT 'h_' || hex(randomblob(8)), 'request', 'policy', 'sent', 'agent', 'POST', 'a.test',
            1, 'write', 'rule-' || (i % 20), i, hex(zeroblob(32)), 0, :start + i * :gap, 0, 0, 0
        FROM n""",
        holds=HOLDS,
        start=tx.now - DAYS * DAY,
        gap=(DAYS * DAY - 600) / HOLDS,
    )
    tx.execute(
        """INSERT INTO decisions (hold, person, verdict, digest, decided_at, reading_ms)
        SELECT id, 'approver-' || (seq % 13), iif(seq % 17, 'approve', 'reject'), digest,
            created_at + abs(random() % 600000) / 1000.0, abs(random() % 60000) FROM holds"""
    )


async def main(folder):
    store = SqliteStore.open(folder)
    await store.write(lambda tx: tx.execute("PRAGMA cache_size = -400000"))
    await store.write(fill)
    for days in (7, 30, DAYS):
        now, waits = time.time(), []
        began, cpu = time.monotonic(), resource.getrusage(resource.RUSAGE_SELF).ru_utime
        span = TimeSpan(now - days * DAY, now, Period.DAY)
        measuring = asyncio.create_task(measure_in_steps(store, span))
        while not measuring.done():
            asked = time.monotonic()
            await asyncio.sleep(0.005)
            await store.read(chain.head)
            waits.append(time.monotonic() - asked - 0.005)
        cpu = resource.getrusage(resource.RUSAGE_SELF).ru_utime - cpu
        print(
            f"{days} days, {measuring.result().total.decisions:,} decisions: "
            f"{time.monotonic() - began:.1f} s ({cpu:.1f} s of CPU). Another read waited "
            f"{sorted(waits)[len(waits) // 2] * 1000:.0f} ms, and {max(waits) * 1000:.0f} at most."
        )
    await store.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
