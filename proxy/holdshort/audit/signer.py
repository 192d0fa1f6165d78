"""Signs checkpoints, and writes them to the process's log.

The signer does not trust the store. It remembers the last event that it verified, in memory and in
a file, and signs only events that follow from that one. So it never signs a rewritten chain, and
its earlier checkpoints expose the rewrite.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

import orjson
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from holdshort.audit import chain, verify
from holdshort.audit.checkpoints import LOG_EVENT, MARK_LENGTH, Checkpoint, Occasion
from holdshort.audit.keys import key_id
from holdshort.audit.verify import BrokenChain, Verifier
from holdshort.base import logs
from holdshort.base.errors import HoldshortError
from holdshort.base.files import write_atomically
from holdshort.base.units import rfc3339
from holdshort.store.interface import Store, StoreError, Transaction

CHECKPOINT_FILE = "checkpoint.json"
MOST_MARKS = 128
"""Keeps a line well under the 16 KiB at which container runtimes split one."""

_TICK_SECONDS = 10
_PAUSE_SECONDS = 0.05
_IDLE_SECONDS = 600
_STOP_SECONDS = 3


def _log(checkpoint: Checkpoint) -> None:
    logs.info(LOG_EVENT, **asdict(checkpoint))


class Signer:
    def __init__(
        self,
        store: Store,
        key: Ed25519PrivateKey,
        folder: Path,
        node: str,
        *,
        emit: Callable[[Checkpoint], None] = _log,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._store, self._key, self._node = store, key, node
        self._emit, self._clock = emit, clock
        self._key_id = key_id(key.public_key())
        self._file = folder / CHECKPOINT_FILE
        self._verifier = Verifier()
        self._marks: deque[str] = deque(maxlen=MOST_MARKS)
        self._latest: Checkpoint | None = None
        self._saved: Checkpoint | None = None
        self._signed_at = 0.0
        self._has_new_events = asyncio.Event()
        # The last event that this key is known to have signed, in this run or the one before.
        self._after = 0
        self.refusal: str | None = None
        """Why it has stopped signing new events. Only a restart clears this."""
        self._load_checkpoint()

    def notice(self, _: chain.Event) -> None:
        self._has_new_events.set()

    async def run(self, every: float = _TICK_SECONDS) -> None:
        clock = asyncio.get_running_loop().time
        while True:
            await self.tick()
            due = clock() + every
            # Reading each event soon after its commit leaves little time to change it unseen.
            while clock() < due:
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(due):
                        await self._has_new_events.wait()
                self._has_new_events.clear()
                await self.catch_up()
                await asyncio.sleep(_PAUSE_SECONDS)

    async def tick(self) -> None:
        await self.catch_up()
        is_due = self._clock() - self._signed_at >= _IDLE_SECONDS
        await self._sign_and_save("running" if self._marks or is_due else None)

    async def stop(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_STOP_SECONDS):
                await self.catch_up()
        await self._sign_and_save("stop")

    def _load_checkpoint(self) -> None:
        try:
            saved = Checkpoint.parse(orjson.loads(self._file.read_bytes()))
        except FileNotFoundError:
            return
        except OSError as error:
            raise HoldshortError(f"Cannot read {self._file}: {error.strerror}.") from error
        except (orjson.JSONDecodeError, AttributeError):
            saved = None
        is_own = saved is not None and saved.key == self._key_id
        if saved is None or (is_own and not saved.is_signed_by(self._key.public_key())):
            self.refusal = f"{self._file} is not a checkpoint that Holdshort signed."
            return
        # The chain must also continue an earlier key's checkpoint, but this key did not sign it.
        self._after = saved.seq if is_own else 0
        self._verifier.seq, self._verifier.head = saved.seq, saved.hash
        self._verifier.chain = saved.chain or None

    async def catch_up(self) -> None:
        if self.refusal:
            return
        try:
            seen = verify.Head(self._verifier.seq, self._verifier.head)
            head = await self._store.read(partial(_head_after, seen=seen))
            async for _ in verify.follow(self._store, self._verifier, head):
                self._mark()
        except BrokenChain as broken:
            self.refusal = str(broken)
        except StoreError:
            return
        if self._latest is None and (self._after or not self.refusal):
            self._sign("start")

    def _mark(self) -> None:
        self._marks.append(self._verifier.head[:MARK_LENGTH])
        if self._latest and len(self._marks) == MOST_MARKS:
            self._sign("running")

    async def _sign_and_save(self, occasion: Occasion | None) -> None:
        if self.refusal:
            logs.warning("audit.signing_refused", reason=self.refusal)
        if self._latest is None:
            return
        if occasion:
            self._sign(occasion)
        latest = self._latest
        if self._saved is None or self._saved.seq != latest.seq:
            try:
                await asyncio.to_thread(write_atomically, self._file, orjson.dumps(latest))
                self._saved = latest
            except OSError as error:
                logs.warning("audit.checkpoint_not_kept", reason=error.strerror)

    def _sign(self, occasion: Occasion) -> None:
        self._signed_at = self._clock()
        self._latest = Checkpoint(
            chain=self._verifier.chain or "",
            seq=self._verifier.seq,
            hash=self._verifier.head,
            marks="".join(self._marks),
            after=self._after,
            occasion=occasion,
            signed_at=rfc3339(self._signed_at),
            node=self._node,
            key=self._key_id,
        ).signed_with(self._key)
        self._after = self._latest.seq
        self._marks.clear()
        self._emit(self._latest)


def _head_after(tx: Transaction, seen: verify.Head) -> verify.Head:
    """The store's head, provided that its chain still has the event `seen`."""
    head = verify.recorded_head(tx)
    if seen.seq:
        row = tx.row("SELECT event FROM audit WHERE seq = :seq", seq=seen.seq)
        if row is None or head.seq < seen.seq:
            raise BrokenChain(min(head.seq + 1, seen.seq), "it was there before, and is missing")
        if f'"hash":"{seen.hash}"' not in str(row["event"]):
            raise BrokenChain(1, "it is no longer what it was", through=seen.seq)
    return head
