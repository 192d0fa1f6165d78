"""Keeps request bodies that are past --max-body on disk, while their clients wait.

Each goes to a file that has no name, so it vanishes when it is closed or the process dies. It is
encrypted under a key that is only ever in memory. On the way in, it is hashed and searched.
"""

import asyncio
import hashlib
import os
import secrets
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from holdshort.base import logs
from holdshort.base.keys import Keys
from holdshort.base.shares import Shares
from holdshort.base.units import format_size
from holdshort.base.workers import Workers
from holdshort.core.gate.refusal import Status
from holdshort.core.node import Node
from holdshort.net.descriptors import Slot
from holdshort.request.detectors.upload import UploadSearch
from holdshort.request.http import OPENING_BYTES, LargeBody, Request
from holdshort_addons.engine.errors import Refused

BLOCK_BYTES = 1 << 20
_UPLOADS_IN_ALL = 4
_LEFT_FOR_THE_STORE = 512 << 20
_NO_ROOM = (
    "Holdshort has no room on disk for a body this large. Try again when this agent's other "
    "uploads have ended, or ask the operator to make room in Holdshort's data folder."
)
# Its own threads, so that no verdict queues behind a slow disk.
_workers = Workers(at_once=2)


class Spool:
    """The room on disk. An agent may never have more of it than it leaves for the others."""

    def __init__(self, folder: Path, largest: int, node: Node) -> None:
        self.folder, self.largest, self.node = folder, largest, node
        self.shares = Shares(_UPLOADS_IN_ALL * largest)

    async def check(self, agent: str, size: int, more: int) -> None:
        """Raises Refused unless a body of `size` bytes may take `more`."""
        if size + more > self.largest:
            cause = (
                f"Its body is larger than {format_size(self.largest)}. That is the most that "
                "Holdshort keeps for approval; the operator sets it with --max-upload."
            )
            raise Refused(cause, code=413)
        disk = await _off_loop(shutil.disk_usage, self.folder)
        if more > self.shares.room(agent, free=disk.free - _LEFT_FOR_THE_STORE):
            raise Refused(_NO_ROOM, code=403, status=Status.OVERLOADED)


class SpoolFile:
    """One body. Call `append` with each block, then `body`, and in the end `close`."""

    def __init__(self, spool: Spool, agent: str, request: Request) -> None:
        self._spool, self._agent = spool, agent
        self._file: IO[bytes] | None = None
        self._keys = Keys(secrets.token_bytes(32))
        self._hash, self._search = hashlib.sha256(), UploadSearch(request)
        self._sealed_sizes: list[int] = []
        self._size = 0
        self._opening = b""
        self._slot = Slot()

    async def append(self, block: bytes) -> None:
        """Raises Refused."""
        await self._spool.check(self._agent, self._size, len(block))
        self._spool.shares.take(self._agent, len(block))
        self._size += len(block)
        self._opening += block[: OPENING_BYTES - len(self._opening)]
        self._file = self._file or await _off_loop(_unnamed_file, self._spool.folder)
        await _off_loop(self._write, self._file, block)

    async def finish(self) -> None:
        await _off_loop(self._search.feed, b"")

    def body(self) -> LargeBody:
        """What has been appended so far."""
        digest, findings = self._hash.hexdigest(), self._search.findings()
        return LargeBody(self._size, digest, self._opening, findings, self._blocks, self._read)

    def close(self) -> None:
        self._spool.shares.give_back(self._agent, self._size)
        self._slot.release()
        self._size = 0
        if self._file and not self._file.closed:  # freeing gigabytes takes a while
            asyncio.get_running_loop().run_in_executor(None, _close, self._file)

    async def _blocks(self) -> AsyncIterator[bytes]:
        blocks = self._read()
        while (block := await _off_loop(lambda: next(blocks, None))) is not None:
            yield block

    def _write(self, file: IO[bytes], block: bytes) -> None:
        self._hash.update(block)
        self._search.feed(block)
        sealed = self._keys.seal(block, str(len(self._sealed_sizes)))
        file.write(sealed)
        file.flush()
        self._sealed_sizes.append(len(sealed))

    def _read(self) -> Iterator[bytes]:
        file, at = self._file, 0
        assert file, "a large body has at least one block"
        for number, size in enumerate(self._sealed_sizes):
            if (block := self._keys.unseal(os.pread(file.fileno(), size, at), str(number))) is None:
                raise OSError(0, "its copy of the body was altered")
            yield block
            at += size


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # what it could not write is no longer wanted
        file.close()


def _unnamed_file(folder: Path) -> IO[bytes]:
    return tempfile.TemporaryFile(dir=folder)


async def _off_loop[*A, T](work: Callable[[*A], T], *arguments: *A) -> T:
    try:
        return await _workers.run(work, *arguments)
    except OSError as error:
        logs.warning("spool_failed", cause=error.strerror)
        raise Refused(f"Holdshort's disk failed: {error.strerror}.", code=500) from None
