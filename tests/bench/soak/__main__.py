"""`make soak`. It exits 1 on a leak or a broken promise, and then keeps its folder."""

import argparse
import asyncio
import shutil
import sys
import tempfile
from pathlib import Path

from tests.bench.soak.run import soak


def main():
    parser = argparse.ArgumentParser(description="Keep Holdshort under mixed load, and check it.")
    parser.add_argument("minutes", type=float, nargs="?", default=20)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.minutes < 0.5:
        parser.error("a slope needs at least 0.5 minutes")
    folder = Path(tempfile.mkdtemp(prefix="holdshort-soak-"))
    print(f"Working in {folder}", flush=True)
    report = asyncio.run(soak(folder, minutes=options.minutes, seed=options.seed))
    print("", *(f"{count:9,}  {name}" for name, count in report.totals.items()), "", sep="\n")
    for name, trend in (("Own memory, in MB", report.memory), ("Descriptors", report.descriptors)):
        print(
            f"{name}: {trend.start:.1f} after the warm-up and {trend.end:.1f} at the end, "
            f"{trend.per_minute:+.2f} a minute, {trend.peak:.0f} at most"
        )
    print(f"Sockets left open at rest: {report.sockets_left}")
    print(f"Holdshort's CPU: {report.cores:.0%} of a core")
    if report.faults:
        print(f"\nFailed, with {len(report.faults)} faults", *report.faults[:20], sep="\n")
        sys.exit(1)
    print("\nPassed: memory and descriptors are flat, and nothing was lost or sent twice.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
