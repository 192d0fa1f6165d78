"""Reads the files that an auditor gives: an export, public keys, and logs with checkpoints."""

import codecs
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from holdshort.base.errors import HoldshortError
from holdshort.cli import terminal
from holdshort.cli.exits import Exit, Failure

if TYPE_CHECKING:
    from holdshort.audit.evidence import Evidence

_LONGEST_LINE = 16 << 20
_LINES_PER_UPDATE = 1000

PublicKeys = Annotated[
    list[Path] | None,
    typer.Option("--public-key", metavar="FILE", help="A key from `audit key`. Repeatable."),
]
Checkpoints = Annotated[
    list[Path] | None,
    typer.Option(
        "--checkpoints", metavar="LOG", help="The saved stdout of `holdshort run`. Repeatable."
    ),
]


@contextmanager
def evidence_from(
    key_files: Sequence[Path] | None, logs: Sequence[Path] | None
) -> Iterator["Evidence | None"]:
    if not key_files and not logs:
        yield None
        return
    if not key_files or not logs:
        raise typer.BadParameter("give both", param_hint="--public-key and --checkpoints")
    from holdshort.audit.evidence import open_evidence
    from holdshort.audit.keys import load_public

    with open_evidence(key for file in key_files for key in load_public(file)) as evidence:
        for log in logs:
            with terminal.progress_bar("Reading checkpoints") as advance:
                evidence.read(_lines_of(log, advance), str(log))
        advice = "Give --checkpoints what `holdshort run` wrote to stdout."
        if evidence.by_other_keys:
            advice = (
                f"Ignored {terminal.counted(evidence.by_other_keys, 'checkpoint')} signed by other "
                "keys. If the key was rotated, give each with --public-key."
            )
        if evidence.latest is None:
            raise HoldshortError(
                f"The log has no checkpoint by this key that covers an event. {advice}"
            )
        if evidence.by_other_keys:
            terminal.warn(advice)
        yield evidence


def events_in(file: Path, advance: Callable[[int, int], None]) -> Iterator[bytes]:
    for number, line in enumerate(_lines_of(file, advance)):
        if len(line) == _LONGEST_LINE:
            raise HoldshortError(f"{file} has a line too long to be an event.")
        if number == 0 and line.startswith((b'"seq",', b"seq,")):
            raise Failure(Exit.USAGE, f"{file} is CSV. Only JSON Lines can be verified.")
        yield line


def _lines_of(file: Path, advance: Callable[[int, int], None]) -> Iterator[bytes]:
    """A line longer than _LONGEST_LINE comes in pieces."""
    try:
        with file.open("rb") as stream:
            size, done, count = os.fstat(stream.fileno()).st_size, 0, 0
            while line := stream.readline(_LONGEST_LINE):
                if not done and line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                    raise Failure(Exit.USAGE, f"{file} is in UTF-16. Save it as UTF-8.")
                if not done and line.startswith(b"\x1f\x8b"):
                    raise Failure(Exit.USAGE, f"{file} is compressed. Unpack it with gunzip.")
                done, count = done + len(line), count + 1
                if count % _LINES_PER_UPDATE == 0:
                    advance(done, size)
                yield line.removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        code = Exit.NOT_FOUND if isinstance(error, FileNotFoundError) else Exit.FAILED
        raise Failure(code, f"Cannot read {file}: {error.strerror}.") from error
