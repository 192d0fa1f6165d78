"""How much one agent, and all together, may have waiting."""

from holdshort.base.errors import HoldshortError
from holdshort.base.units import format_size
from holdshort.policy.schema.files import Limits
from holdshort.store.interface import Transaction

# A withdrawn hold counts for a while, or opening and withdrawing in a loop would have no bound.
_WITHDRAWN_SECONDS = 3600


class Overloaded(HoldshortError):
    pass


def check(tx: Transaction, limits: Limits, agent: str, size: int, *, holds: int = 1) -> None:
    """Raise unless the agent may add this many holds and bytes. Canaries take none of its room."""
    for whose, condition, most_holds, most_bytes in (
        ("This agent has", "agent = :agent", limits.holds_per_agent, limits.bytes_per_agent),
        ("All agents together have", "TRUE", limits.holds, limits.bytes),
    ):
        rows = tx.rows(
            f"""SELECT count(*) AS holds, coalesce(sum(size), 0) AS size FROM holds
            WHERE {condition} AND state IN ('pending', 'approved', 'sending')
            UNION ALL SELECT count(*), coalesce(sum(size), 0) FROM holds
            WHERE {condition} AND state = 'withdrawn' AND changed_at > :since
            UNION ALL SELECT -count(*), -coalesce(sum(size), 0) FROM (
                SELECT (SELECT agent FROM holds WHERE id = hold) AS agent,
                (SELECT size FROM holds WHERE id = hold) AS size FROM canaries WHERE outcome IS NULL
            ) AS open_canaries WHERE {condition}""",
            agent=agent,
            since=tx.now - _WITHDRAWN_SECONDS,
        )
        if holds and sum(row["holds"] for row in rows) + holds > most_holds:
            raise Overloaded(f"{whose} reached the limit of {most_holds:,} open holds.")
        if sum(row["size"] for row in rows) + size > most_bytes:
            raise Overloaded(f"{whose} reached the limit of {format_size(most_bytes)} held.")
