"""An agent's own words in a hold: a described action or a question. Each line has the margin."""

from holdshort.cli.api import ApiDocument
from holdshort.cli.text import form
from holdshort.cli.text.lines import MARGIN, Line, quoted

_LABEL = 10
_RELEASES_NOTHING = (
    "There is no request, so Holdshort has checked none of this. "
    "Approving tells the agent yes, and releases nothing."
)


def headline(hold: ApiDocument) -> str | None:
    """The agent's words, marked as a quotation. None for a request."""
    if hold["kind"] == "question":
        question = hold["question"]
        who = "MCP server" if question and question["asked_by"] else "Agent"
        return f"{who} asks: “{_one_line(question['text'])}”" if question else "A question"
    if hold["kind"] == "described":
        ask = hold["ask"]
        return f"Agent describes: “{_one_line(ask['action'])}”" if ask else "A described action"
    return None


def title(hold: ApiDocument) -> str:
    if hold["kind"] == "plan":
        return str(hold["summary"] or "A plan")
    if hold["kind"] == "described":
        return "An action that the agent describes"
    server = hold["question"] and hold["question"]["asked_by"]
    return f"A question from {f'the MCP server at {server}' if server else 'the agent'}"


def statement(hold: ApiDocument) -> list[Line]:
    """All that the agent said, after an empty line. Empty for a hold that the policy raised."""
    if hold["question"]:
        return [Line(), *question(hold), *_form(hold)]
    if not (ask := hold["ask"]):
        return [] if hold["kind"] == "request" else [Line(), Line("Its words have been purged.")]
    lines = [Line(), Line("The agent says (unverified):", "title")]
    lines += [*_row("Action", ask["action"]), *_row("Risk", ask["risk"]), *_context(ask["context"])]
    if hold["kind"] == "described":
        lines.append(Line(_RELEASES_NOTHING, "warning", "  ! "))
    return lines


def question(hold: ApiDocument) -> list[Line]:
    asked = hold["question"]
    who = f"The MCP server at {asked['asked_by']}" if asked["asked_by"] else "The agent"
    lines = [Line(f"{who} asks (unverified):", "title"), *_row("Question", asked["text"])]
    lines += _context(asked["context"])
    return [*lines, _caution(hold)] if hold["state"] == "pending" else lines


def _caution(hold: ApiDocument) -> Line:
    receiver = "that server and the agent" if hold["question"]["asked_by"] else "the agent"
    words = f"Your answer goes to {receiver}. Never give a password, key or token."
    return Line(words, "warning", "  ! ")


def _form(hold: ApiDocument) -> list[Line]:
    fields, content = hold["question"]["fields"], hold["answer"] and hold["answer"]["content"]
    if content is not None:
        return [Line(), Line("The answer:", "title"), *form.answered(fields, content)]
    return [line for field in fields for line in (Line(), *form.describe(field))]


def _context(context: str | ApiDocument | None) -> list[Line]:
    if not isinstance(context, dict):
        return _row("Context", context) if context else []
    # Indented past the labels, so that an agent's key cannot be mistaken for one.
    return [
        Line(f"{name}: {value}", lead=MARGIN + ("" if place else "Context").ljust(_LABEL))
        for place, (name, value) in enumerate(context.items())
    ]


def _row(label: str, text: str) -> list[Line]:
    return quoted(text, MARGIN + label.ljust(_LABEL))


def _one_line(text: str) -> str:
    return text.strip().replace("\r\n", "\n").replace("\n", " ")
