"""The lock on a data folder, which a node holds for as long as it runs."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from holdshort.base.errors import HoldshortError


@contextmanager
def locked(folder: Path, *, if_taken: str) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise HoldshortError(if_taken) from None
        yield
    finally:
        os.close(descriptor)
