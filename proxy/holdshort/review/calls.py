"""Git pushes as refs, and MCP calls as a tool and its arguments."""

from collections.abc import Sequence

from holdshort.actions.action import Action
from holdshort.holds.preview import Row, Section
from holdshort.review import values
from holdshort.review.values import MOST_ROWS
from holdshort.review.veil import Veil

_LONGEST_ARGUMENT = 2000
_SHORT_ID = 12


def refs(actions: Sequence[Action], veil: Veil) -> Section:
    deletions_first = sorted(actions, key=lambda each: each.operation != "git.delete")
    rows = tuple(
        Row(
            veil.text(each.args.get("ref")),
            _object(each.args.get("new")),
            _object(each.args.get("old")),
            "Deleted" if each.operation == "git.delete" else None,
        )
        for each in deletions_first[:MOST_ROWS]
    )
    missing = values.left_out(len(actions) - MOST_ROWS, "refs")
    moves = any(each.operation == "git.update" for each in actions)
    note = values.sentences(missing, "A push does not say whether it is forced." if moves else None)
    return Section("refs", "The refs pushed", "shortened" if missing else "ok", note, rows=rows)


def tool(action: Action, veil: Veil) -> Section:
    """Raises Unreadable."""
    arguments = list(values.leaves(veil.value(action.args.value))) if action.args.value else []
    rows = tuple(
        Row(
            veil.text(values.label(path), 120),
            veil.text(values.written(value), _LONGEST_ARGUMENT),
            flag=values.doubt(path, action.args.ambiguous),
        )
        for path, value in arguments[:MOST_ROWS]
    )
    is_cut = any(len(row.value or "") >= _LONGEST_ARGUMENT for row in rows)
    note = values.sentences(
        values.left_out(len(arguments) - MOST_ROWS, "arguments"),
        "Long values are cut short." if is_cut else None,
    )
    title = f"Calls the tool {veil.text(action.tool or '', 120)}"
    return Section("tool", title, "shortened" if note else "ok", note, rows=rows)


def _object(name: str) -> str | None:
    return name[:_SHORT_ID] if name.strip("0") else None
