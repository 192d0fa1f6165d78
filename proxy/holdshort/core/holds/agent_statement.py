"""What an agent says for itself. Nobody has checked it, and it has no credentials."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from holdshort.base.text import clip
from holdshort.request.http import Headers

_LONGEST_CLAIM = 2000
_LONGEST_LABEL = 200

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


def in_header(headers: Headers, wanted: str, longest: int = _LONGEST_CLAIM) -> str | None:
    text = ", ".join(value for name, value in headers if name.lower() == wanted)
    # Clients send either UTF-8 or Latin-1.
    with suppress(UnicodeError):
        text = text.encode("latin-1").decode()
    return clip(text, longest) or None


def work_in(headers: Headers) -> WorkContext:
    names = ("holdshort-run", "holdshort-task", "holdshort-session")
    return WorkContext(*(in_header(headers, name, _LONGEST_LABEL) for name in names))
