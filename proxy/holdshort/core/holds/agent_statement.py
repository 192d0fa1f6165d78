"""What an agent says for itself. Nobody has checked it, and it has no credentials."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

type Context = str | Mapping[str, str | int | float | bool | None] | None
type ReplyAction = Literal["accept", "decline", "cancel"]


@dataclass(frozen=True, slots=True)
class WorkContext:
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


@dataclass(frozen=True, slots=True)
class QuestionReply:
    """A person's answer to a question."""

    action: ReplyAction
    content: Mapping[str, Any] | None = None
