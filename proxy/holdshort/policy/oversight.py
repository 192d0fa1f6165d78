from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Oversight:
    """The parts of the current policy that are needed to record a person's decision."""

    version: str
    daily_cap: int | None
