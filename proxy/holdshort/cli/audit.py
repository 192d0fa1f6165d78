"""`holdshort audit`: export the log, check it, and replay it."""

import codecs
import csv
import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from holdshort.base.errors import HoldshortError
from holdshort.base.units import rfc3339
from holdshort.cli import audit_text, progress, terminal
from holdshort.cli.data_folder import with_store
from holdshort.cli.exits import Exit, Failure
from holdshort.cli.moments import Since, Until, moment
from holdshort.cli.options import DataDir, StoreUrl
from holdshort.store.interface import Store

if TYPE_CHECKING:
    from holdshort.audit.evidence import Evidence

_LONGEST_LINE = 16 << 20
_LINES_PER_UPDATE = 1000
_MOST_DISCREPANCIES = 100

app = typer.Typer(help="Export the audit log, or check it.", no_args_is_help=True)

PublicKeys = Annotated[
    list[Path] | None,
    typer.Option("--public-key", metavar="FILE", help="Trust this signer's key. Repeatable."),
]
Checkpoints = Annotated[
    list[Path] | None,
    typer.Option(
        "--checkpoints", metavar="LOG", help="What `holdshort run` printed, as it is. Repeatable."
    ),
]


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


@app.command()
def export(
    data_dir: DataDir,
    store_url: StoreUrl = None,
    since: Since = None,
    until: Until = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only the events that name this agent.")
    ] = None,
    format_: Annotated[
        Format, typer.Option("--format", help="Only JSON Lines can be verified.")
    ] = Format.JSONL,
) -> None:
    """Print the events, oldest first."""
    from holdshort.audit.export import COLUMNS, Filter, cells, pages, parsed

    wanted = Filter(_moment("--since", since), _moment("--until", until), agent)
    if wanted.since and wanted.until and wanted.since >= wanted.until:
        raise typer.BadParameter("it must be later than --since", param_hint="--until")

    async def print_events(store: Store) -> int:
        count = 0
        if format_ is Format.CSV:
            _write_rows([COLUMNS])
        async for page in pages(store, wanted):
            count += len(page)
            if format_ is Format.CSV:
                _write_rows(cells(parsed(*each)) for each in page)
            else:
                lines = (f"{terminal.inert_json(line.decode())}\n" for _, line in page)
                terminal.write("".join(lines).encode())
        return count

    if not with_store(data_dir, store_url, print_events) and wanted != Filter():
        terminal.note("No event matches.")


@app.command()
def verify(
    data_dir: DataDir,
    store_url: StoreUrl = None,
    file: Annotated[
        Path | None,
        typer.Option("--file", metavar="FILE", help="Check this export, and not the store."),
    ] = None,
    public_key: PublicKeys = None,
    checkpoints: Checkpoints = None,
    filtered: Annotated[
        bool, typer.Option("--filtered", help="The export was filtered, so allow gaps.")
    ] = False,
) -> None:
    """Check the hash chain, and any signed checkpoints. Exits 1 if it is broken."""
    from holdshort.audit.verify import Incomplete, Verifier, verify_lines, verify_store

    if filtered and not file:
        raise typer.BadParameter("it is for an export, given with --file", param_hint="--filtered")
    with evidence_from(public_key, checkpoints) as evidence:
        verifier = Verifier(evidence, allow_gaps=filtered)
        with progress.bar("Checking events") as advance:
            if file:
                try:
                    verify_lines(_events_in(file, advance), verifier)
                except Incomplete as error:
                    raise HoldshortError(f"{error} {audit_text.FILTER_HINT}") from None
            else:
                with_store(
                    data_dir, store_url, lambda store: verify_store(store, verifier, advance)
                )
        if file and not verifier.count:
            raise HoldshortError(f"{file} holds no events, and an empty file proves nothing.")
        terminal.say(*audit_text.findings(verifier, evidence, filtered=filtered))


@app.command()
def replay(
    data_dir: DataDir,
    store_url: StoreUrl = None,
    public_key: PublicKeys = None,
    checkpoints: Checkpoints = None,
) -> None:
    """Rebuild every hold from the events, and compare with the store. Exits 1 if they differ."""
    from holdshort.audit.verify import Verifier
    from holdshort.holds.replay import Replay

    shown: list[str] = []

    async def compare(store: Store) -> tuple[int, int]:
        run, count = Replay(store, verifier, advance), 0
        async for each in run.discrepancies():
            count += 1
            if count <= _MOST_DISCREPANCIES:
                shown.append(f"Hold {each.hold}: {each.fault}.")
        return run.holds, count

    with evidence_from(public_key, checkpoints) as evidence:
        verifier = Verifier(evidence)
        with progress.bar("Replaying events") as advance:
            holds, count = with_store(data_dir, store_url, compare)
        if count:
            terminal.say(*shown)
            rest = f" The first {len(shown)} are shown." if count > len(shown) else ""
            places = terminal.counted(count, "place")
            raise HoldshortError(f"The store and the audit log differ in {places}.{rest}")
        terminal.say(
            f"The store agrees with the audit log: {terminal.counted(holds, 'hold')}.",
            *audit_text.findings(verifier, evidence, filtered=False),
        )


@app.command()
def key(
    data_dir: DataDir,
    signing_key: Annotated[
        Path | None,
        typer.Option(
            envvar="HOLDSHORT_SIGNING_KEY", metavar="FILE", help="Print this key's public half."
        ),
    ] = None,
) -> None:
    """Print the public key that checks checkpoints. Give it to your auditor."""
    from holdshort.audit import keys

    if signing_key:
        public = keys.load_private(signing_key).public_key()
    elif os.path.lexists(data_dir / keys.PUBLIC_FILE):
        public = keys.load_public(data_dir / keys.PUBLIC_FILE)[0]
    else:
        problem = f"There is no key in {data_dir}. `holdshort run` makes one at its first start."
        raise Failure(Exit.NOT_FOUND, problem)
    terminal.write(keys.public_pem(public))
    terminal.note(f"Key {keys.key_id(public)}")


@contextmanager
def evidence_from(
    key_files: Sequence[Path] | None, logs: Sequence[Path] | None
) -> Iterator["Evidence | None"]:
    if not key_files and not logs:
        yield None
        return
    if not key_files or not logs:
        raise typer.BadParameter("give both", param_hint="--public-key and --checkpoints")
    from holdshort.audit.evidence import gathering
    from holdshort.audit.keys import load_public

    with gathering(key for file in key_files for key in load_public(file)) as evidence:
        for log in logs:
            with progress.bar("Reading checkpoints") as advance:
                evidence.read(_lines_of(log, advance), str(log))
        if evidence.latest is None:
            raise HoldshortError(audit_text.nothing_signed(evidence))
        if evidence.strangers:
            terminal.warn(audit_text.strangers(evidence))
        yield evidence


def _moment(flag: str, text: str | None) -> str | None:
    return None if text is None else rfc3339(moment(flag, text))


def _write_rows(rows: Iterable[Sequence[str]]) -> None:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    terminal.write(text.getvalue().encode())


def _events_in(file: Path, advance: Callable[[int, int], None]) -> Iterator[bytes]:
    for number, line in enumerate(_lines_of(file, advance)):
        if len(line) == _LONGEST_LINE:
            raise HoldshortError(f"{file} has a line too long to be an event.")
        if number == 0 and line.startswith((b'"seq",', b"seq,")):
            raise Failure(Exit.USAGE, f"{file} is CSV. Only JSON Lines can be verified.")
        yield line


def _lines_of(file: Path, advance: Callable[[int, int], None]) -> Iterator[bytes]:
    """A line past the limit comes in pieces."""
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
