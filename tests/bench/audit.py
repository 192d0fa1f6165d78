"""Verify a million audit events with the real commands, and measure each. See docs/audit.md."""

import argparse
import asyncio
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import partial
from multiprocessing import get_context
from pathlib import Path

WALL_SECONDS = 60
GROWTH_MIB = 16
_BATCH = 5000
_LIFE = (("pending", "approved"), ("approved", "sending"), ("sending", "sent"))


def add_holds(tx, numbers):
    """Four events for each: opened, approved by a person, sending and sent."""
    from holdshort.audit import chain

    for number in numbers:
        hold = f"h_{number:012}"
        facts = {"agent": "billing", "kind": "request", "raised_by": "policy", "method": "POST"}
        facts |= {"host": "shop.example.com", "tier": 1, "effect": "write", "rule": "refunds"}
        facts |= {"digest": f"{number:064x}"}
        times = dict.fromkeys(("created_at", "changed_at", "expires_at"), tx.now)
        rest = {"state": "sent", "fingerprint": hold, "size": 0, "approval_valid": 60}
        tx.insert("holds", id=hold, **facts, **times, **rest)
        decision = {"person": "approver-1", "verdict": "approve", "digest": facts["digest"]}
        tx.insert("decisions", hold=hold, decided_at=tx.now, **decision)
        details = {"url": f"https://shop.example.com/refunds/{number}", "summary": "Refund 12.00"}
        chain.append(
            tx, "hold.opened", "billing", hold=hold, to="pending", details=details, **facts
        )
        for before, after in _LIFE:
            move = {"from": before, "to": after, "age_ms": 4200}
            chain.append(tx, f"hold.{after}", "approver-1", hold=hold, **move, **facts)


async def fill(folder, events):
    import orjson

    from holdshort.audit import keys
    from holdshort.audit.checkpoints import LOG_EVENT
    from holdshort.audit.signer import Signer
    from holdshort.store.sqlite import SqliteStore

    store, key = SqliteStore.open(folder), keys.kept_in(folder)
    (folder / "public.pem").write_bytes(keys.public_pem(key.public_key()))
    with (folder / "log").open("wb") as log:

        def emit(checkpoint):
            # As a proxy's log has, a line of another kind for each event.
            log.write(b'{"level":"info","event":"verdict","verdict":"held"}\n' * 128)
            log.write(orjson.dumps({"event": LOG_EVENT, **asdict(checkpoint)}) + b"\n")

        signer = Signer(store, key, folder, "n_bench", emit=emit)
        await signer.tick()
        holds = range(events // 4)
        for start in holds[::_BATCH]:
            await store.write(partial(add_holds, numbers=holds[start : start + _BATCH]))
            await signer.catch_up()
        await signer.stop()
    await store.close()


def build(folder, events):
    asyncio.run(fill(folder, events))


def measure(arguments, output):
    """CPU seconds, wall seconds and peak MiB. On a terminal, the command draws its bar."""
    started = time.monotonic()
    with output.open("wb") as stdout:
        command = [sys.executable, "-m", "holdshort", "audit", *arguments]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=stdout).pid, 0)
    if status:
        sys.exit(f"FAILED: audit {arguments[0]}")
    peak = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return usage.ru_utime + usage.ru_stime, time.monotonic() - started, peak


def trial(events):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(f"Writing and signing {events:,} events...", flush=True)
        # A child's peak memory starts from its parent's, so this process must stay small.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(build, folder, events).result()
        store, export, said = ["--data-dir", folder], folder / "export.jsonl", folder / "said"
        signed = ["--public-key", folder / "public.pem", "--checkpoints", folder / "log"]
        results = {}
        for label, arguments, output in (
            ("export", ["export", *store], export),
            ("verify the store", ["verify", *store, *signed], said),
            ("verify an export", ["verify", "--file", export, *signed], said),
            ("replay", ["replay", *store, *signed], said),
        ):
            cpu, wall, peak = results[label] = measure(arguments, output)
            print(f"  {label:18}{cpu:6.1f} s CPU {wall:6.1f} s wall {peak:5.0f} MiB", flush=True)
            if output == said and f"Signed: {events:,} events" not in said.read_text():
                sys.exit(f"FAILED: {label} did not find every event signed")
        return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    events = parser.parse_args().events // 40 * 40
    small, large = trial(events // 10), trial(events)
    faults = []
    for label, (_, wall, peak) in large.items():
        if label.startswith("verify") and wall > WALL_SECONDS:
            faults.append(f"{label} took over {WALL_SECONDS} s")
        if peak > small[label][2] + GROWTH_MIB:
            faults.append(f"{label} grew by over {GROWTH_MIB} MiB")
    sys.exit(f"FAILED: {'; '.join(faults)}" if faults else None)


if __name__ == "__main__":
    main()
