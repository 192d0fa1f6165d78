"""Signing checkpoints into the log stream.

The signer takes nothing in the store on trust. It keeps a head of its own, in memory and in a file,
moves it only along events that follow from it, and signs only that. So a chain that was rewritten
under it is never signed, and what it does sign shows up the rewrite.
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

MEMORY_FILE = "checkpoint.json"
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
        self._file = folder / MEMORY_FILE
        self._verifier = Verifier()
        self._marks: deque[str] = deque(maxlen=MOST_MARKS)
        self._latest: Checkpoint | None = None
        self._kept: Checkpoint | None = None
        self._signed_at = 0.0
        self._has_news = asyncio.Event()
        # The last event that this key is known to have signed, in this run or the one before.
        self._after = 0
        self.refusal: str | None = None
        """Why it follows the store no further. Only a restart clears this."""
        self._recall()

    def notice(self, _: chain.Event) -> None:
        self._has_news.set()

    async def run(self, every: float = _TICK_SECONDS) -> None:
        clock = asyncio.get_running_loop().time
        while True:
            await self.tick()
            due = clock() + every
            # Reading each event soon after its commit leaves little time to change it unseen.
            while clock() < due:
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(due):
                        await self._has_news.wait()
                self._has_news.clear()
                await self.catch_up()
                await asyncio.sleep(_PAUSE_SECONDS)

    async def tick(self) -> None:
        await self.catch_up()
        is_due = self._clock() - self._signed_at >= _IDLE_SECONDS
        await self._conclude("running" if self._marks or is_due else None)

    async def stop(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_STOP_SECONDS):
                await self.catch_up()
        await self._conclude("stop")

    def _recall(self) -> None:
        try:
            kept = Checkpoint.parse(orjson.loads(self._file.read_bytes()))
        except FileNotFoundError:
            return
        except OSError as error:
            raise HoldshortError(f"Cannot read {self._file}: {error.strerror}.") from error
        except (orjson.JSONDecodeError, AttributeError):
            kept = None
        is_own = kept is not None and kept.key == self._key_id
        if kept is None or (is_own and not kept.is_signed_by(self._key.public_key())):
            self.refusal = f"{self._file} is not a checkpoint that Holdshort signed."
            return
        # One by an earlier key still binds, but this key does not vouch for it.
        self._after = kept.seq if is_own else 0
        self._verifier.seq, self._verifier.head = kept.seq, kept.hash
        self._verifier.chain = kept.chain or None

    async def catch_up(self) -> None:
        if self.refusal:
            return
        try:
            seen = verify.Head(self._verifier.seq, self._verifier.head)
            head = await self._store.read(partial(_head_beyond, seen=seen))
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

    async def _conclude(self, occasion: Occasion | None) -> None:
        if self.refusal:
            logs.warning("audit.signing_refused", reason=self.refusal)
        if self._latest is None:
            return
        if occasion:
            self._sign(occasion)
        latest = self._latest
        if self._kept is None or self._kept.seq != latest.seq:
            try:
                await asyncio.to_thread(write_atomically, self._file, orjson.dumps(latest))
                self._kept = latest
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


def _head_beyond(tx: Transaction, seen: verify.Head) -> verify.Head:
    """The store's head, provided that its chain still passes through `seen`."""
    head = verify.recorded_head(tx)
    if seen.seq:
        row = tx.row("SELECT event FROM audit WHERE seq = :seq", seq=seen.seq)
        if row is None or head.seq < seen.seq:
            raise BrokenChain(min(head.seq + 1, seen.seq), "it was there before, and is missing")
        if f'"hash":"{seen.hash}"' not in str(row["event"]):
            raise BrokenChain(1, "it is no longer what it was", through=seen.seq)
    return head
