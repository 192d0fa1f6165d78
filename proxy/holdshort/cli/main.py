"""The `holdshort` command."""

import sys
from typing import Annotated

import typer

from holdshort.base.errors import HoldshortError
from holdshort.cli import accounts, audit, grants, holds, kills, launch, store, terminal, tokens
from holdshort.cli.answer import answer
from holdshort.cli.capture import capture
from holdshort.cli.demo.command import demo
from holdshort.cli.exits import Exit, Failure
from holdshort.cli.mcp import mcp
from holdshort.cli.nodes import nodes
from holdshort.cli.policy.app import app as policy_app
from holdshort.cli.report import report
from holdshort.cli.review.command import review
from holdshort.cli.run import addon, run, serve
from holdshort.cli.vigilance import vigilance

# Plain tracebacks, because a frame's locals may hold a token.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

app.command(rich_help_panel="Start")(run)
app.command(rich_help_panel="Start")(serve)
app.command(rich_help_panel="Start")(addon)
app.command(rich_help_panel="Start")(demo)
app.command("exec", rich_help_panel="Start", context_settings={"allow_interspersed_args": False})(
    launch.exec_
)
app.command(rich_help_panel="Start")(launch.env)
app.command(rich_help_panel="Start")(capture)
app.command(rich_help_panel="Start")(mcp)

app.command(rich_help_panel="Decide")(review)
app.command("list", rich_help_panel="Decide")(holds.list_)
app.command(rich_help_panel="Decide")(holds.show)
app.command(rich_help_panel="Decide")(holds.approve)
app.command(rich_help_panel="Decide")(holds.reject)
app.command(rich_help_panel="Decide")(answer)
app.add_typer(grants.app, name="grant", rich_help_panel="Decide")
app.command(rich_help_panel="Decide")(holds.revoke)

app.command(rich_help_panel="Operate")(kills.kill)
app.command(rich_help_panel="Operate")(kills.resume)
app.command(rich_help_panel="Operate")(kills.status)
app.command(rich_help_panel="Operate")(nodes)
app.command(rich_help_panel="Operate")(vigilance)
app.add_typer(tokens.app, name="token", rich_help_panel="Operate")
app.add_typer(accounts.app, name="account", rich_help_panel="Operate")
app.add_typer(policy_app, name="policy", rich_help_panel="Operate")
app.add_typer(store.app, name="store", rich_help_panel="Operate")
app.add_typer(audit.app, name="audit", rich_help_panel="Operate")
app.command(rich_help_panel="Operate")(report)


def _print_version(wanted: bool) -> None:
    if wanted:
        from holdshort.base.version import version

        terminal.say(f"holdshort {version()}")
        raise typer.Exit


@app.callback()
def holdshort(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """A transparent approval proxy for AI agents. New here? Try: holdshort demo"""


def main() -> None:
    try:
        app(prog_name="holdshort")
    except HoldshortError as error:
        # Only a policy's error has a line for each problem. Any other line break is someone's text.
        from holdshort.policy.schema.document import PolicyError

        for line in str(error).split("\n") if isinstance(error, PolicyError) else [str(error)]:
            terminal.complain(line)
        sys.exit(error.code if isinstance(error, Failure) else Exit.FAILED)
