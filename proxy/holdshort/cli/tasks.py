"""The options of `holdshort approve --task`, and what it prints."""

from typing import Annotated

import typer

from holdshort.cli import terminal
from holdshort.cli.api import AdminApi
from holdshort.cli.exits import Exit, Failure

Task = Annotated[
    bool, typer.Option("--task", help="Also approve the rest of its task, as `show` offers it.")
]
Scope = Annotated[
    str | None,
    typer.Option("--scope", metavar="SCOPE", help="With --task: a narrower or wider scope."),
]
Effects = Annotated[
    list[str] | None,
    typer.Option(
        "--effect", metavar="NAME", help="With --task: each effect to cover, such as write."
    ),
]
Count = Annotated[
    int | None, typer.Option("--count", metavar="N", help="With --task: the most further requests.")
]
Duration = Annotated[
    str | None, typer.Option("--duration", metavar="DURATION", help="With --task: how long.")
]


def bounds(is_wanted: bool, **changes: object) -> dict[str, object] | None:
    """The API's `task`."""
    given = {name: value for name, value in changes.items() if value is not None}
    if given and not is_wanted:
        raise Failure(Exit.USAGE, "--scope, --effect, --count and --duration need --task.")
    return given if is_wanted else None


def say_given(api: AdminApi, hold_id: str) -> None:
    # A canary gives none.
    for task in api.listed("grants", hold=hold_id, kind="task"):
        terminal.say(
            f"Also approved: {task['sentence']}.",
            f"It has covered {task['used']:,}. To stop it: holdshort grant revoke {task['id']}",
        )
