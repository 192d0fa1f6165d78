"""What an agent says, in a Slack message: always quoted, under a title that calls it unverified."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

from holdshort.core.holds.agent_statement import Context, Question
from holdshort.core.holds.model import Description
from holdshort.features.asking.forms import fields_of
from holdshort.features.notify.slack.blocks import Sheet, text

_LONGEST_VALUE = 1000
_LONGEST_NAME = 300


def add(sheet: Sheet, description: Description) -> None:
    if question := description.question:
        _question(sheet, question)
    if rows := list(_claims(description)):
        sheet.add(text("The agent says (unverified):", bold=True))
        for label, words in rows:
            _quote(sheet, label, words)


def _question(sheet: Sheet, question: Question) -> None:
    server = (
        question.asked_by and f"The MCP server at {sheet.fit(question.asked_by, _LONGEST_NAME)}"
    )
    sheet.add(text(f"{server or 'The agent'} asks (unverified):", bold=True))
    _quote(sheet, "Question", question.text)
    _quote(sheet, "Context", _flat(question.context))
    _quote(sheet, "Fields", ", ".join(field.title for field in fields_of(question.schema)))


def _claims(description: Description) -> Iterator[tuple[str, str]]:
    said: dict[str, str | None] = {}
    if ask := description.ask:
        said = {"action": ask.action, "risk": ask.risk, "context": _flat(ask.context)}
    said |= {"reason": description.claimed_reason, **asdict(description.work)}
    return ((name.title(), words) for name, words in said.items() if words)


def _quote(sheet: Sheet, label: str, words: str | None) -> None:
    if words:
        value = text(sheet.fit(words, _LONGEST_VALUE))
        sheet.add(text(f"{label}: ", bold=True), value, kind="quote")


def _flat(context: Context) -> str | None:
    if isinstance(context, Mapping):
        return "; ".join(f"{name} = {value}" for name, value in context.items())
    return context
