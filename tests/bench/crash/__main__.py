"""`make crash`. It exits 1 if a promise was broken, and then keeps its folder."""

import argparse
import asyncio
import shutil
import sys
import tempfile
from pathlib import Path

from tests.bench.crash.trial import trial


def main():
    parser = argparse.ArgumentParser(description="SIGKILL Holdshort under load, and check it.")
    parser.add_argument("--kills", type=int, default=520)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="holdshort-crash-"))
    print(f"Working in {folder}", flush=True)
    report = asyncio.run(trial(folder, kills=options.kills, seed=options.seed))
    for title, counts in (("Totals", report.totals), ("SIGKILLs in each window", report.windows)):
        print(f"\n{title}", *(f"{count:7,}  {name}" for name, count in counts.items()), sep="\n")
    print(f"\n{len(report.faults)} faults", *map(": ".join, report.faults), sep="\n")
    if report.faults:
        sys.exit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
