"""`holdshort report`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from holdshort.base.errors import HoldshortError
from holdshort.base.files import write_atomically
from holdshort.cli import terminal
from holdshort.cli.audit_files import Checkpoints, PublicKeys, evidence_from
from holdshort.cli.data_folder import with_store
from holdshort.cli.exits import Exit, Failure
from holdshort.cli.options import DataDir, Since, StoreUrl, Until, parse_time
from holdshort.cli.policy.inputs import PolicyPath


def report(
    data_dir: DataDir,
    since: Since = None,
    until: Until = None,
    policy: PolicyPath = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write it here, and not to stdout."),
    ] = None,
    public_key: PublicKeys = None,
    checkpoints: Checkpoints = None,
    store_url: StoreUrl = None,
) -> None:
    """Write an oversight report as one HTML page. Exits 1 if the audit chain is broken.

    Without --since, it covers 30 days.
    """
    from holdshort.features.oversight.report.gather import gather
    from holdshort.features.oversight.report.page import render
    from holdshort.features.oversight.vigilance.span import DAY, USUAL_DAYS, BadSpan
    from holdshort.policy.loader import load_policy

    end = time.time() if until is None else parse_time("--until", until)
    start = end - USUAL_DAYS * DAY if since is None else parse_time("--since", since)
    if start < 0:
        raise Failure(Exit.USAGE, "The period cannot begin before 1970.")
    rules = load_policy(policy)
    try:
        with evidence_from(public_key, checkpoints) as evidence:
            found = with_store(
                data_dir, store_url, lambda store: gather(store, rules, start, end, evidence)
            )
    except BadSpan as error:
        raise Failure(Exit.USAGE, str(error)) from None
    page = render(found).encode()
    if output is None:
        terminal.write(page)
    else:
        _save(output, page)
    if found.other_policy:
        terminal.warn(
            f"The inventory is of policy {rules.version}, but {found.other_policy} ran. "
            "Name its file with --policy."
        )
    if found.chain.fault:
        raise HoldshortError(f"{found.chain.fault} The report says so.")


def _save(output: Path, page: bytes) -> None:
    try:
        # A pipe or a device is written to, and never replaced.
        if output.exists() and not output.is_file():
            output.write_bytes(page)
        else:
            write_atomically(output.resolve(), page)
    except OSError as error:
        raise HoldshortError(f"Cannot write {output}: {error.strerror}.") from error
    terminal.note(f"Wrote {output}.")
