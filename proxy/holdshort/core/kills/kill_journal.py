"""Kills that the store does not have yet, in a file that needs neither the store nor free space.

The file's room is taken at the start, as zeros. Each kill overwrites some of them with a line of
JSON. A line that a crash cut short has zeros in it, so it cannot be read as another kill.
"""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

import orjson

from holdshort.base import logs
from holdshort.base.errors import HoldshortError
from holdshort.base.files import sync_folder
from holdshort.core.kills.kills import Kill, KillScope, KillSource, Level

FILE_NAME = "unrecorded-kills"

_RESERVED_BYTES = 256 << 10


class KillJournal:
    """It keeps its file open and its thread running, so a kill needs no new one of either."""

    def __init__(self, folder: Path) -> None:
        path = folder / FILE_NAME
        try:
            self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
            written = path.read_bytes().rstrip(b"\0")
            sync_folder(folder)
        except OSError as error:
            raise HoldshortError(f"Cannot open {path}: {error.strerror}.") from error
        self.found = [kill for line in written.splitlines() if (kill := _parsed(line))]
        """What an earlier process left. The store may have some of them, even as lifted."""
        self._end = len(written)
        self._thread = ThreadPoolExecutor(1, "kill-journal")
        self._thread.submit(_attempt, self._reserve).result()

    def keep(self, kill: Kill) -> asyncio.Future[bool]:
        """Gives whether it is on disk."""
        return asyncio.wrap_future(self._thread.submit(_attempt, partial(self._append, kill)))

    def clear(self) -> None:
        """Forget every kill kept so far."""
        self._thread.submit(_attempt, self._erase)

    def close(self) -> None:
        self._thread.shutdown()
        os.close(self._file)

    def _append(self, kill: Kill) -> None:
        line = b"\n%s\n" % orjson.dumps(asdict(kill))  # apart from any remains of a failed write
        self._write(line, self._end)
        self._end += len(line)

    def _erase(self) -> None:
        self._write(bytes(self._end), 0)
        self._end = 0
        self._reserve()

    def _reserve(self) -> None:
        # Written, and not only allocated: the first write to an allocated block can need room.
        if (size := os.fstat(self._file).st_size) < _RESERVED_BYTES:
            self._write(bytes(_RESERVED_BYTES - size), size)

    def _write(self, content: bytes, at: int) -> None:
        done = 0
        while done < len(content):
            done += os.pwrite(self._file, content[done:], at + done)
        os.fsync(self._file)


def _attempt(writing: Callable[[], None]) -> bool:
    try:
        writing()
    except OSError as error:
        logs.warning("kill_journal.failed", reason=error.strerror)
        return False
    return True


def _parsed(line: bytes) -> Kill | None:
    with suppress(orjson.JSONDecodeError, TypeError, KeyError):
        fields = orjson.loads(line)
        scope = KillScope(**fields["scope"] | {"level": Level(fields["scope"]["level"])})
        return Kill(**fields | {"scope": scope, "source": KillSource(fields["source"])})
    return None
