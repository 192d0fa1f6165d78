from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Oversight:
    """What the policy in force has to do with a person's decision."""

    version: str
    daily_cap: int | None
