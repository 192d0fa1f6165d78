"""Who must approve a hold, and how the demands of several rules add up."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import BeforeValidator, Field

from holdshort.base import people
from holdshort.base.text import clip
from holdshort.base.units import format_duration
from holdshort.policy.schema.section import Lifetime, Section, parsed

MOST_APPROVERS = 20


@dataclass(frozen=True, slots=True)
class Requirement:
    """So many different people from a group, and after a delay from a second group as well."""

    group: str | None = None
    count: int = 1
    escalates_to: str | None = None
    escalates_after: float = 0

    def __str__(self) -> str:
        text = f"{self.count} from {f'group {self.group}' if self.group else 'any approver'}"
        if self.escalates_to:
            text += f", or after {format_duration(self.escalates_after)} group {self.escalates_to}"
        return text

    def implies(self, other: "Requirement") -> bool:
        """Whether approvals that meet this are sure to meet `other`."""
        widens_no_sooner = self.escalates_to is None or (
            self.escalates_to == other.escalates_to
            and self.escalates_after >= other.escalates_after
        )
        return self.count >= other.count and (
            other.group is None or (self.group == other.group and widens_no_sooner)
        )


ANYONE = Requirement()


def _group(name: str) -> str:
    if not people.is_name(name):
        raise ValueError(
            f'no token can be in group "{clip(name, 40)}": write one name, of letters, digits, '
            f"spaces and {people.NAME_PUNCTUATION.strip()}"
        )
    return name


def _count(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError('"count" is a number of people, such as 2')
    return value


GroupName = Annotated[str, parsed("group", _group)]


class Approvers(Section):
    group: Annotated[str | None, parsed("group", _group)] = Field(
        None, description="Only its members may approve. Without it, any approver."
    )
    count: Annotated[int, Field(ge=1, le=MOST_APPROVERS), BeforeValidator(_count)] = Field(
        1, description="How many different people."
    )


class Escalation(Section):
    after: Lifetime = Field(description="How long the hold has been pending, such as 15m.")
    to: Annotated[str, parsed("to", _group)] = Field(
        description="The group that may then approve too."
    )


def required(
    approvers: Approvers | None, escalate: Escalation | None, inherited: tuple[Requirement, ...]
) -> tuple[Requirement, ...]:
    """What a rule asks for. It inherits what it leaves out."""
    if not (approvers or escalate):
        return inherited
    asked = (Requirement(approvers.group, approvers.count),) if approvers else inherited
    if escalate:
        asked = tuple(
            replace(each, escalates_to=escalate.to, escalates_after=escalate.after)
            for each in asked or (ANYONE,)
        )
    return all_of(asked)


def all_of(requirements: Iterable[Requirement]) -> tuple[Requirement, ...]:
    """The strictest first, without those that another implies. Empty for any one approver."""
    kept: list[Requirement] = []
    for each in sorted(set(requirements) - {ANYONE}, key=_laxness):
        if not any(stricter.implies(each) for stricter in kept):
            kept.append(each)
    return tuple(kept)


def _laxness(each: Requirement) -> tuple[int, bool, str, str, float]:
    group, second = each.group or "", each.escalates_to or ""
    return -each.count, not group, group, second, -each.escalates_after
