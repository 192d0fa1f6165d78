"""Rows about many holds in one statement, since on PostgreSQL each statement is a round trip."""

from collections import defaultdict
from collections.abc import Sequence

from holdshort.store.interface import Row, Transaction


def by_hold(
    tx: Transaction, sql: str, hold_ids: Sequence[str], /, **values: object
) -> defaultdict[str, list[Row]]:
    """`sql` selects a column `hold`, and has `IN ({holds})` in its condition."""
    found: defaultdict[str, list[Row]] = defaultdict(list)
    if not hold_ids:
        return found
    # Padded to a power of two, or each length would take a place among the prepared statements.
    size = 1 << (len(hold_ids) - 1).bit_length()
    ids = {f"hold{place}": hold_ids[place % len(hold_ids)] for place in range(size)}
    for row in tx.rows(sql.format(holds=f":{', :'.join(ids)}"), **ids, **values):
        found[row["hold"]].append(row)
    return found
