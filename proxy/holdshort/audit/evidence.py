"""Collects the checkpoints in a process's log, in any order, into a temporary database."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from holdshort.audit import checkpoints
from holdshort.audit.checkpoints import Checkpoint
from holdshort.audit.keys import key_id
from holdshort.base.errors import HoldshortError
from holdshort.store.scratch import scratch

_SCHEMA = """
CREATE TABLE marks (seq INTEGER, mark TEXT, PRIMARY KEY (seq, mark)) WITHOUT ROWID;
CREATE TABLE checkpoints (
    seq INTEGER, is_start BOOLEAN, signature TEXT, after INTEGER,
    PRIMARY KEY (seq, is_start, signature)
) WITHOUT ROWID;
"""


class Evidence:
    def __init__(self, db: sqlite3.Connection, keys: Iterable[Ed25519PublicKey]) -> None:
        self._db = db
        self._keys = {key_id(key): key for key in keys}
        self.count = 0
        self.by_other_keys = 0
        """How many checkpoints were ignored, because their key was not given."""
        self.chains: set[str] = set()
        self.latest: Checkpoint | None = None

    def read(self, lines: Iterable[bytes], source: str) -> None:
        for number, line in enumerate(lines, start=1):
            if (entry := checkpoints.find_in(line)) is None:
                continue
            checkpoint = Checkpoint.parse(entry)
            if checkpoint and checkpoint.key not in self._keys:
                self.by_other_keys += 1
            elif checkpoint and checkpoint.is_signed_by(self._keys[checkpoint.key]):
                self._keep(checkpoint)
            else:
                raise HoldshortError(
                    f"{source}:{number}: this checkpoint does not match its signature, so it was "
                    "altered or forged."
                )

    def signed_hashes(self) -> Iterator[tuple[int, str]]:
        """`Checkpoint.signed_hashes` of every checkpoint, in the chain's order."""
        return self._db.execute("SELECT seq, mark FROM marks ORDER BY seq")

    def unwatched(self) -> int:
        """How many events were written while no signer ran, and signed at its next start."""
        total = covered = 0
        for seq, is_start, after in self._db.execute(
            "SELECT seq, is_start, after FROM checkpoints ORDER BY seq, is_start"
        ):
            if is_start:
                total += seq - max(covered, after)
            covered = seq
        return total

    def _keep(self, checkpoint: Checkpoint) -> None:
        is_start = checkpoint.occasion == "start"
        row = (checkpoint.seq, is_start, checkpoint.signature, checkpoint.after)
        insert = "INSERT OR IGNORE INTO checkpoints VALUES (?, ?, ?, ?)"
        self.count += self._db.execute(insert, row).rowcount
        self._db.executemany(
            "INSERT OR IGNORE INTO marks VALUES (?, ?)", checkpoint.signed_hashes()
        )
        if checkpoint.seq:
            self.chains.add(checkpoint.chain)
            self.latest = max(self.latest or checkpoint, checkpoint, key=_recency)


@contextmanager
def open_evidence(keys: Iterable[Ed25519PublicKey]) -> Iterator[Evidence]:
    with scratch(_SCHEMA) as db:
        yield Evidence(db, keys)


def _recency(checkpoint: Checkpoint) -> tuple[int, str]:
    return checkpoint.seq, checkpoint.signed_at
