"""`holdshort demo`: a scripted agent, a small shop, and the real proxy between them.

Start with `tour`, which joins the parts. The proxy is a `holdshort run` subprocess, reached only
through its port, its admin API and the command line, so the demo does only what a user could.
"""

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
    from holdshort.cli.demo import tour

    raise typer.Exit(tour.run(auto=auto))
