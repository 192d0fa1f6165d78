"""An agent's own words on a hold, which nobody has checked, and a person's answer."""

from typing import Any

from pydantic import ConfigDict, Field

from holdshort.admin.views.base import View

_Context = str | dict[str, str | int | float | bool | None] | None


class ScopeView(View):
    """Holdshort verifies `agent`. The other fields are what the agent claims."""

    agent: str
    run: str | None
    task: str | None
    session: str | None


class AskView(View):
    action: str
    risk: str
    context: _Context


class OptionView(View):
    value: str
    label: str


class FieldView(View):
    name: str
    title: str
    description: str | None
    type: str = Field(examples=["string", "number", "integer", "boolean", "choice", "choices"])
    required: bool
    default: Any
    options: list[OptionView]
    format: str | None = Field(examples=["email", "uri", "date", "date-time"])
    pattern: str | None
    minimum: int | float | None
    maximum: int | float | None
    min_length: int | None
    """In characters, or for `choices` in items."""
    max_length: int | None


class QuestionView(View):
    model_config = ConfigDict(serialize_by_alias=True)

    text: str
    schema_: dict[str, Any] = Field(alias="schema")
    fields: list[FieldView]
    """The schema, as a form."""
    context: _Context
    asked_by: str | None
    """The host of the MCP server whose question it is."""


class AnswerView(View):
    action: str = Field(examples=["accept", "decline", "cancel"])
    content: dict[str, Any] | None
    """Null unless it was accepted, and once it has been purged."""
