"""The lock that every write in a fleet takes, and the timeouts that free it from a stalled node."""

from holdshort.store.postgresql.link import DatabaseLink

KEY = int.from_bytes(b"hold")
TAKE = f"SELECT pg_advisory_xact_lock({KEY})"

IDLE_MS = 2000
"""How long the server waits for the next statement of a node that has locks."""
SETTINGS = {
    "idle_in_transaction_session_timeout": str(IDLE_MS),
    "lock_timeout": str(IDLE_MS + 500),
    "statement_timeout": str(IDLE_MS + 1000),
    "transaction_timeout": "10s",
}

# The server's own timers miss a node that stops halfway through sending or reading a statement.
_EVICT = f"""SELECT count(pg_terminate_backend(pid)) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (0, {KEY}, 1) AND granted
    AND datname = current_database() AND wait_event_type = 'Client'
    AND state_change < clock_timestamp() - interval '{IDLE_MS} ms'"""


def evict_stalled(link: DatabaseLink) -> bool:
    """Ends the session of a stalled lock holder, if this role may. Its work is rolled back."""
    link.roll_back()
    _, (count,) = link.begin(_EVICT)
    return bool(count)
