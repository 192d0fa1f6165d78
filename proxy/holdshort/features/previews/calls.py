"""MCP calls as a tool and its arguments, and commands as text."""

from typing import Any

from holdshort.core.holds.preview import PreviewRow, PreviewSection
from holdshort.features.previews import values
from holdshort.features.previews.redacting import PreviewRedactor
from holdshort.features.previews.values import MOST_ROWS
from holdshort.request.action import Action

_LONGEST_ARGUMENT = 2000
_LONGEST_COMMAND = 20_000
_OF_THE_CLIENT = tuple(
    f"io.modelcontextprotocol/{name}"
    for name in ("protocolVersion", "clientInfo", "clientCapabilities")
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
