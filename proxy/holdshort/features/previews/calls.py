"""Git pushes as refs, MCP calls as a tool and its arguments, and commands as text."""

from collections.abc import Sequence
from typing import Any

from holdshort.core.holds.preview import PreviewRow, PreviewSection
from holdshort.features.previews import values
from holdshort.features.previews.redacting import PreviewRedactor
from holdshort.features.previews.values import MOST_ROWS
from holdshort.request.action import Action

_LONGEST_ARGUMENT = 2000
_LONGEST_COMMAND = 20_000
_SHORT_ID = 12
_OF_THE_CLIENT = tuple(
    f"io.modelcontextprotocol/{name}"
    for name in ("protocolVersion", "clientInfo", "clientCapabilities")
)


def refs(actions: Sequence[Action], redactor: PreviewRedactor) -> PreviewSection:
    deletions_first = sorted(actions, key=lambda each: each.operation != "git.delete")
    rows = tuple(
        PreviewRow(
            redactor.text(each.args.get("ref")),
            _object(each.args.get("new")),
            _object(each.args.get("old")),
            "Deleted" if each.operation == "git.delete" else None,
        )
        for each in deletions_first[:MOST_ROWS]
    )
    options = actions[0].args.get("options")
    rows += tuple(PreviewRow("Push option", redactor.text(each)) for each in options[:MOST_ROWS])
    has_commits = any(each.operation != "git.delete" for each in actions)
    missing = values.sentences(
        values.left_out(len(actions) - MOST_ROWS, "refs"),
        values.left_out(len(options) - MOST_ROWS, "push options"),
        "The commits that it carries are not shown." if has_commits else None,
    )
    moves = any(each.operation == "git.update" for each in actions)
    note = values.sentences(missing, "A push does not say whether it is forced." if moves else None)
    return PreviewSection(
        "refs", "The refs pushed", "shortened" if missing else "ok", note, rows=rows
    )


def tool(action: Action, redacted: Any, redactor: PreviewRedactor) -> PreviewSection:
    """`redacted` are the call's arguments, with credentials removed."""
    arguments = list(values.leaves(redacted)) if redacted else []
    rows = tuple(
        PreviewRow(
            redactor.text(values.label(path), 120),
            redactor.line(values.written(value), _LONGEST_ARGUMENT),
            flag=values.doubt(path, action.args.ambiguous),
        )
        for path, value in arguments[:MOST_ROWS]
    )
    is_cut = any(len(row.value or "") >= _LONGEST_ARGUMENT for row in rows)
    note = values.sentences(
        values.left_out(len(arguments) - MOST_ROWS, "arguments"),
        "Long values are cut short." if is_cut else None,
    )
    title = f"Calls the tool {redactor.text(action.tool or '', 120)}"
    return PreviewSection("tool", title, "shortened" if note else "ok", note, rows=rows)


def command(text: str, redactor: PreviewRedactor) -> PreviewSection:
    row = PreviewRow("Command", redactor.text(text, _LONGEST_COMMAND))
    note = values.left_out(len(text) - _LONGEST_COMMAND, "characters")
    return PreviewSection(
        "command", "What it runs", "shortened" if note else "ok", note, rows=(row,)
    )


def is_framing(path: values.FieldPath, value: Any) -> bool:
    """Whether this field of a tool call is JSON-RPC or MCP boilerplate."""
    match path[1:] if path and isinstance(path[0], int) else path:
        case ("jsonrpc" | "id",) | ("params", "_meta", "progressToken"):
            return True
        case ("params", "_meta", str(key), *_):
            return key in _OF_THE_CLIENT
        case ("params", "arguments" | "_meta"):
            return not value
        case ("method",):
            return bool(value == "tools/call")
    return False


def _object(name: str) -> str | None:
    return name[:_SHORT_ID] if name.strip("0") else None
