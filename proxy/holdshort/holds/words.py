"""What an agent says for itself. Nobody has checked it, and it has no credentials."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from holdshort.holds.forms import Field, fields_of

type Context = str | Mapping[str, str | int | float | bool | None] | None
type Outcome = Literal["accept", "decline", "cancel"]


@dataclass(frozen=True, slots=True)
class Work:
    """Where in its work the agent was. With the agent's name, this is a hold's scope."""

    run: str | None = None
    task: str | None = None
    session: str | None = None


@dataclass(frozen=True, slots=True)
class Ask:
    action: str
    risk: str
    context: Context = None


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    schema: Mapping[str, Any]
    context: Context = None
    asked_by: str | None = None
    """The host of the MCP server whose question it is."""

    @property
    def fields(self) -> tuple[Field, ...]:
        return fields_of(self.schema)


@dataclass(frozen=True, slots=True)
class Reply:
    """A person's answer to a question."""

    action: Outcome
    content: Mapping[str, Any] | None = None
