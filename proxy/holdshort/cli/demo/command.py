"""The `holdshort demo` command."""

from typing import Annotated

import typer


def demo(
    auto: Annotated[
        bool,
        typer.Option(
            "--auto",
            help="Play the approver too. Exits 0 only if the shop received exactly what was "
            "approved.",
        ),
    ] = False,
) -> None:
    """Approve and reject a scripted agent's requests. Nothing leaves this machine."""
    # Imported here so that the other commands start quickly.
    from holdshort.cli.demo import tour

    raise typer.Exit(tour.run(auto=auto))
