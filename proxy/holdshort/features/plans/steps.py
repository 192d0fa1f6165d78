"""A plan's steps: what the approver reads of each, and the requests that it lets through."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol

from holdshort.base.errors import HoldshortError
from holdshort.core.holds.model import GatedRequest, Subject
from holdshort.core.holds.preview import PreviewRow
from holdshort.policy.verdict import Verdict
from holdshort.request.http import Request

MOST_STEPS = 2000

type Pattern = Mapping[str, Any]
"""What a request must be like, as JSON. It has no secret, except as a keyed hash."""


class BadPlan(HoldshortError):
    pass


class Change(StrEnum):
    """In the order in which steps are shown."""

    DELETE = "delete"
    REPLACE = "replace"
    UPDATE = "update"
    CREATE = "create"
    APPLY = "apply"
    SEND = "send"


@dataclass(frozen=True, slots=True)
class Allowance:
    """Requests that a step lets through."""

    key: str
    pattern: Pattern
    verdicts: tuple[Verdict, ...]
    """On such requests, when the plan was made. A real one may need no more than these."""
    uses: int = 1


@dataclass(frozen=True, slots=True)
class Step:
    number: int
    change: Change
    title: str
    rows: tuple[PreviewRow, ...]
    allowances: tuple[Allowance, ...]
    host: str = ""
    """Empty if it is not known, or there may be several."""


@dataclass(frozen=True, slots=True)
class Plan:
    steps: Sequence[Step]
    checked: str
    unchecked: str
    """What is only the agent's word."""

    @property
    def verdicts(self) -> list[Verdict]:
        return [v for step in self.steps for each in step.allowances for v in each.verdicts]

    @property
    def host(self) -> str:
        hosts = {step.host for step in self.steps}
        return hosts.pop() if len(hosts) == 1 else ""

    def subjects(self, agent: str) -> set[Subject]:
        return {
            Subject(agent, step.host, verdict.rule)
            for step in self.steps
            for each in step.allowances
            for verdict in each.verdicts
        }


class Candidate(Protocol):
    """A real request, as one kind of step reads it."""

    @property
    def key(self) -> str:
        """Only an allowance with this key can cover it."""

    @property
    def target(self) -> str:
        """All the uses of one allowance must have the same."""

    def fits(self, pattern: Pattern, gated: GatedRequest) -> bool: ...


class Judge(Protocol):
    """What the policy makes of a request that a step would send."""

    async def verdicts(self, number: int, *requests: Request) -> tuple[Verdict, ...]:
        """For those that are not denied. Raises if all of them are."""

    async def unless_denied(self, request: Request) -> Verdict | None: ...

    async def previewed(self, number: int, request: Request) -> GatedRequest:
        """Raises if it is denied."""


def check_count(count: int) -> None:
    if not count:
        raise BadPlan("The plan has no steps.")
    if count > MOST_STEPS:
        raise BadPlan(
            f"The plan has {count:,} steps, and may have at most {MOST_STEPS:,}. Split it."
        )
