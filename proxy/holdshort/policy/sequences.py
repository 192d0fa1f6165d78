"""A pack's `sequences`: calls that one approval covers, as they finish what it began."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from holdshort.base.units import format_duration, format_size
from holdshort.policy.section import ANY_NUMBER, ONE_OR_MANY, Lifetime, Section, Size, parsed


def _operation(name: str) -> str:
    if "*" in name:
        raise ValueError(f'a sequence names whole operations, not "{name}"')
    return name


_Operation = Annotated[str, parsed("operation", _operation)]


class SequenceId(Section):
    answer: Annotated[str, parsed("answer", str)] = Field(
        description="The field of the origin's JSON or XML answer to the start, with dots between."
    )
    query: Annotated[str, parsed("query", str)] = Field(
        description="The query parameter in which each later call gives it."
    )


class Sequence(Section):
    """Each later call must have the start's agent, credential, origin and path."""

    start: _Operation = Field(description="The operation that a person approves.")
    id: SequenceId = Field(description="What ties the later calls to it.")
    steps: Annotated[tuple[_Operation, ...], ONE_OR_MANY] = Field(description="What is covered.")
    ends: Annotated[tuple[_Operation, ...], ANY_NUMBER] = Field(
        (), description="Covered as well. Once the origin accepts one, the sequence is over."
    )
    query: Annotated[tuple[Annotated[str, parsed("query", str)], ...], ANY_NUMBER] = Field(
        (), description="The only other query parameters that a later call may have."
    )
    covers: Annotated[str, parsed("covers", str)] = Field(
        description='Finishes "Approving this also approves …" for the approver.'
    )
    count: int = Field(ge=1, le=100_000, description="The most later calls.")
    bytes: Size = Field(description="The most that their bodies add up to.")
    within: Lifetime = Field(description="Counted from the origin's answer to the start.")

    @model_validator(mode="after")
    def _does_not_renew_itself(self) -> Self:
        if self.start in (*self.steps, *self.ends):
            raise ValueError("a sequence's start cannot be one of its later calls")
        return self

    @property
    def notice(self) -> str:
        """For the approver of its start."""
        within = format_duration(self.within, exact=True)
        return (
            f"Approving this also approves {self.covers}, unseen: up to {self.count:,} requests "
            f"and {format_size(self.bytes)}, within {within}."
        )
