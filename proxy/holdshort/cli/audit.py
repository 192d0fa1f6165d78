"""`holdshort audit`: export the log, and check its chain."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from holdshort.base.errors import HoldshortError
from holdshort.cli import terminal
from holdshort.cli.data_folder import with_store
from holdshort.cli.exits import Exit, Failure
from holdshort.cli.options import DataDir
from holdshort.store.interface import Store

_LONGEST_LINE = 16 << 20

app = typer.Typer(help="Export the audit log, or check it.", no_args_is_help=True)


@app.command()
def export(data_dir: DataDir) -> None:
    """Print every event as a line of JSON, oldest first."""
    from holdshort.audit.verify import export as lines

    async def print_lines(store: Store) -> None:
        async for line in lines(store):
            terminal.write(terminal.inert_json(line.decode()).encode() + b"\n")

    with_store(data_dir, print_lines)


@app.command()
def verify(
    data_dir: DataDir,
    file: Annotated[
        Path | None,
        typer.Option("--file", metavar="FILE", help="Check this export, and not the store."),
    ] = None,
) -> None:
    """Check the hash chain. Exits 1 if it is broken."""
    from holdshort.audit.verify import verify_lines, verify_store

    chain = verify_lines(_lines_of(file)) if file else with_store(data_dir, verify_store)
    if file and not chain.count:
        raise HoldshortError(f"{file} holds no events, and an empty file proves nothing.")
    terminal.say(
        f"The audit chain is intact: {terminal.counted(chain.count, 'event')}.",
        f"Head: {chain.head}",
    )
    if file:
        terminal.note(
            "An export cannot show that events were cut from its end. "
            "Compare the head with one that you kept elsewhere."
        )


def _lines_of(file: Path) -> Iterator[bytes]:
    try:
        with file.open("rb") as stream:
            while line := stream.readline(_LONGEST_LINE):
                if len(line) == _LONGEST_LINE:
                    raise HoldshortError(f"{file} has a line too long to be an event.")
                if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                    raise Failure(Exit.USAGE, f"{file} is in UTF-16. Save it as UTF-8.")
                yield line.removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        code = Exit.NOT_FOUND if isinstance(error, FileNotFoundError) else Exit.FAILED
        raise Failure(code, f"Cannot read {file}: {error.strerror}.") from error
