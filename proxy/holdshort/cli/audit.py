"""`holdshort audit`: export the log, check it, and replay it."""

import csv
import io
import os
import signal
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from holdshort.base.errors import HoldshortError
from holdshort.cli import terminal
from holdshort.cli.audit_files import Checkpoints, PublicKeys, events_in, evidence_from
from holdshort.cli.data_folder import with_store
from holdshort.cli.exits import Exit, Failure
from holdshort.cli.options import DataDir, OnlyAgent, Since, StoreUrl, Until, timestamp
from holdshort.store.interface import Store

if TYPE_CHECKING:
    from holdshort.audit.evidence import Evidence
    from holdshort.audit.export import EventFilter
    from holdshort.audit.verify import Verifier

_MOST_DISCREPANCIES = 100
_FILTER_HINT = "If this export was made with --since, --until or --agent, add --filtered."

app = typer.Typer(help="Export or verify the audit log.", no_args_is_help=True)


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


@app.command()
def export(
    data_dir: DataDir,
    store_url: StoreUrl = None,
    since: Since = None,
    until: Until = None,
    agent: OnlyAgent = None,
    format_: Annotated[
        Format | None,
        typer.Option(
            "--format",
            metavar="jsonl|csv",
            help="How to print them. Only jsonl, the default, can be verified.",
        ),
    ] = None,
    sqlite: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Write the events to a new SQLite file instead, with their holds and decisions.",
        ),
    ] = None,
) -> None:
    """Print the audit log's events, oldest first, or write them to a SQLite file."""
    from holdshort.audit.export import COLUMNS, EventFilter, csv_row, pages, parsed

    wanted = EventFilter(timestamp("--since", since), timestamp("--until", until), agent)
    if wanted.since and wanted.until and wanted.since >= wanted.until:
        raise typer.BadParameter("it must be later than --since", param_hint="--until")
    if sqlite is not None:
        if format_:
            raise Failure(Exit.USAGE, "Give --format or --sqlite, not both.")
        _export_sqlite(data_dir, store_url, wanted, sqlite)
        return

    async def print_events(store: Store) -> int:
        count = 0
        if format_ is Format.CSV:
            _write_rows([COLUMNS])
        async for page in pages(store, wanted):
            count += len(page)
            if format_ is Format.CSV:
                _write_rows(csv_row(parsed(*each)) for each in page)
            else:
                lines = (f"{terminal.inert_json(line.decode())}\n" for _, line in page)
                terminal.write("".join(lines).encode())
        return count

    count = with_store(data_dir, store_url, print_events, touches_holds=False)
    if not count and not wanted.is_empty:
        terminal.note("No event matches.")


def _export_sqlite(data_dir: Path, url: str | None, wanted: "EventFilter", file: Path) -> None:
    from holdshort.audit import sqlite_export

    if str(file) == "-":
        raise Failure(Exit.USAGE, "A SQLite file cannot be printed. Give --sqlite a file's name.")
    if os.path.lexists(file):
        raise Failure(Exit.CONFLICT, f"{file} already exists. Remove it, or choose another name.")
    # As for Ctrl-C, the unfinished file is then removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with terminal.progress_bar("Exporting events") as advance:
        counts = with_store(
            data_dir, url, lambda store: sqlite_export.write(store, wanted, file, advance)
        )
    rows = (terminal.counted(count, table.removesuffix("s")) for table, count in counts.items())
    terminal.note(f"Wrote {file}: {', '.join(rows)}.")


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
        with terminal.progress_bar("Checking events") as advance:
            if file:
                try:
                    verify_lines(events_in(file, advance), verifier)
                except Incomplete as error:
                    raise HoldshortError(f"{error} {_FILTER_HINT}") from None
            else:
                with_store(
                    data_dir,
                    store_url,
                    lambda store: verify_store(store, verifier, advance),
                    touches_holds=False,
                )
        if file and not verifier.count:
            raise HoldshortError(f"{file} holds no events, and an empty file proves nothing.")
        terminal.say(*_findings(verifier, evidence, filtered=filtered))


@app.command()
def replay(
    data_dir: DataDir,
    store_url: StoreUrl = None,
    public_key: PublicKeys = None,
    checkpoints: Checkpoints = None,
) -> None:
    """Rebuild every hold from the events, and compare with the store. Exits 1 if they differ."""
    from holdshort.audit.verify import Verifier
    from holdshort.features.oversight.audit_replay import AuditReplay

    shown: list[str] = []

    async def compare(store: Store) -> tuple[int, int]:
        run, count = AuditReplay(store, verifier, advance), 0
        async for each in run.discrepancies():
            count += 1
            if count <= _MOST_DISCREPANCIES:
                shown.append(f"Hold {each.hold}: {each.fault}.")
        return run.holds, count

    with evidence_from(public_key, checkpoints) as evidence:
        verifier = Verifier(evidence)
        with terminal.progress_bar("Replaying events") as advance:
            holds, count = with_store(data_dir, store_url, compare)
        if count:
            terminal.say(*shown)
            rest = f" The first {len(shown)} are shown." if count > len(shown) else ""
            places = terminal.counted(count, "place")
            raise HoldshortError(f"The store and the audit log differ in {places}.{rest}")
        terminal.say(
            f"The store agrees with the audit log: {terminal.counted(holds, 'hold')}.",
            *_findings(verifier, evidence, filtered=False),
        )


@app.command()
def key(
    data_dir: DataDir,
    signing_key: Annotated[
        Path | None,
        typer.Option(
            envvar="HOLDSHORT_SIGNING_KEY", metavar="FILE", help="Print the public key of this one."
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


def _write_rows(rows: Iterable[Sequence[str]]) -> None:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    terminal.write(text.getvalue().encode())


def _findings(
    verifier: "Verifier", evidence: "Evidence | None", *, filtered: bool
) -> Iterator[str]:
    """What the check has shown, and what it has not."""
    counted = terminal.counted
    events = counted(verifier.count, "event")
    if filtered:
        gaps = counted(verifier.gaps, "gap")
        yield f"Each event matches its hash, and they are in order: {events}, with {gaps}."
        yield "A filtered export cannot show that nothing was left out. Only a whole one can."
    else:
        yield f"The audit chain is intact: {events}."
        yield f"Head: {verifier.head}"
    if evidence is None or evidence.latest is None:
        yield (
            "No signature was checked, so events that were rewritten with their hashes, or cut "
            "from the end, would pass. Add --public-key and --checkpoints."
        )
        return
    yield (
        f"Signed: {counted(verifier.signed, 'event')}, by {counted(evidence.count, 'checkpoint')}. "
        f"The latest is of {evidence.latest.signed_at}, at event {evidence.latest.seq}."
    )
    unsigned = counted(verifier.count - verifier.signed, "event")
    if filtered:
        yield f"Unsigned: {unsigned}, which could have been changed or made up."
        return
    yield f"Unsigned: {unsigned}. Whatever came after that checkpoint could be changed or cut."
    if unwatched := evidence.unwatched():
        yield (
            f"Signed only at a start, as found in the store: {counted(unwatched, 'event')}. "
            "A change made before that start would pass."
        )
