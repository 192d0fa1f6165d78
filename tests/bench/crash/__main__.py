"""`make crash` and `make crash-fleet`. On a broken promise it exits 1, and keeps its folder."""

import argparse
import asyncio
import shutil
import sys
import tempfile
from pathlib import Path

from tests.bench.crash.trial import fleet_trial, trial


def main():
    parser = argparse.ArgumentParser(description="SIGKILL Holdshort under load, and check it.")
    parser.add_argument("--kills", type=int, default=520)
    parser.add_argument("--fleet", action="store_true", help="three proxies on PostgreSQL")
    parser.add_argument("--blows", type=int, default=99, help="with --fleet, in place of --kills")
    parser.add_argument("--longest-cut", type=float, default=15, help="with --fleet, in seconds")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="holdshort-crash-"))
    print(f"Working in {folder}", flush=True)
    if options.fleet:
        blows, seed, longest_cut = options.blows, options.seed, options.longest_cut
        report = asyncio.run(fleet_trial(folder, blows=blows, seed=seed, longest_cut=longest_cut))
    else:
        report = asyncio.run(trial(folder, kills=options.kills, seed=options.seed))
    where = "Blows of each kind" if options.fleet else "SIGKILLs in each window"
    for title, counts in (("Totals", report.totals), (where, report.windows)):
        print(f"\n{title}", *(f"{count:7,}  {name}" for name, count in counts.items()), sep="\n")
    print(f"\n{len(report.faults)} faults", *map(": ".join, report.faults), sep="\n")
    if report.faults:
        sys.exit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
