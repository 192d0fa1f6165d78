"""What the policy commands read."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Annotated, TextIO, cast

import typer

from holdshort.base.decoding import as_text
from holdshort.cli.exits import Exit, Failure

PolicyPath = Annotated[
    Path | None,
    typer.Option(
        "--policy",
        envvar="HOLDSHORT_POLICY",
        metavar="FILE",
        help="Your rules, in YAML. Default: the built-in policy.",
    ),
]
Agent = Annotated[str, typer.Option(metavar="NAME", help="The agent that sends the requests.")]


def open_bytes(name: str) -> BufferedReader:
    """`-` is standard input."""
    try:
        return cast(BufferedReader, sys.stdin.buffer) if name == "-" else Path(name).open("rb")
    except OSError as error:
        raise Failure(Exit.NOT_FOUND, f"Cannot read {name}: {error.strerror}.") from error


@contextmanager
def open_text(name: str) -> Iterator[TextIO]:
    with as_text(open_bytes(name)) as text:
        yield text
