"""How many calls left with no hold, by hour and rule. Each process counts in rows of its own."""

from collections.abc import Mapping
from itertools import groupby

from holdshort.audit import chain
from holdshort.base.units import rfc3339
from holdshort.store.interface import Transaction

type Totals = Mapping[tuple[int, str], tuple[int, int]]
"""For an hour's start and a rule: how many passed, and how many were shadowed."""


def save(tx: Transaction, node: str, totals: Totals) -> None:
    """These are totals and not increments, so saving them twice or late does no harm."""
    for (hour, rule), (passed, shadowed) in totals.items():
        tx.execute(
            """INSERT INTO call_counts (hour, node, rule, passed, shadowed)
            VALUES (:hour, :node, :rule, :passed, :shadowed)
            ON CONFLICT (hour, node, rule) DO UPDATE
            SET passed = :passed, shadowed = :shadowed, is_audited = FALSE
            WHERE call_counts.passed + call_counts.shadowed < :passed + :shadowed""",
            hour=hour,
            node=node,
            rule=rule,
            passed=passed,
            shadowed=shadowed,
        )


def audit(tx: Transaction) -> None:
    """Put in the log what it lacks, from any process, alive or not. The update claims the rows."""
    fresh = tx.rows(
        """UPDATE call_counts SET is_audited = TRUE WHERE NOT is_audited
        RETURNING hour, node, rule, passed - audited_passed AS passed,
            shadowed - audited_shadowed AS shadowed"""
    )
    for hour, rows in groupby(sorted(fresh, key=lambda row: row["hour"]), lambda row: row["hour"]):
        counts: dict[str, dict[str, int]] = {"passed": {}, "shadowed": {}}
        for row in rows:
            tx.execute(
                """UPDATE call_counts SET audited_passed = passed, audited_shadowed = shadowed
                WHERE hour = :hour AND node = :node AND rule = :rule""",
                **{key: row[key] for key in ("hour", "node", "rule")},
            )
            for outcome, by_rule in counts.items():
                if row[outcome]:
                    by_rule[row["rule"]] = by_rule.get(row["rule"], 0) + row[outcome]
        chain.append(
            tx,
            "calls.counted",
            chain.SYSTEM,
            hour=rfc3339(hour),
            passed=counts["passed"],
            shadowed=counts["shadowed"] or None,
        )
