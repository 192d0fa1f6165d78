"""`holdshort audit`: export the log, check it, and replay it."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from holdshort.base.errors import HoldshortError
from holdshort.cli import progress, terminal
from holdshort.cli.audit_files import Checkpoints, PublicKeys, events_in, evidence_from
from holdshort.cli.data_folder import with_store
from holdshort.cli.exits import Exit, Failure
from holdshort.cli.moments import Since, Until, timestamp
from holdshort.cli.options import DataDir, StoreUrl
from holdshort.cli.text import audit_text
from holdshort.store.interface import Store

_MOST_DISCREPANCIES = 100

app = typer.Typer(help="Export the audit log, or check it.", no_args_is_help=True)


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
    from holdshort.audit.export import COLUMNS, EventFilter, cells, pages, parsed

    wanted = EventFilter(timestamp("--since", since), timestamp("--until", until), agent)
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

    if not with_store(data_dir, store_url, print_events) and wanted != EventFilter():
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
                    verify_lines(events_in(file, advance), verifier)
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


def _write_rows(rows: Iterable[Sequence[str]]) -> None:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    terminal.write(text.getvalue().encode())
