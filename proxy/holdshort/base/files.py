"""The data folder, and files that must survive a crash whole."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from holdshort.base.errors import HoldshortError


def default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "holdshort"


def prepare_data_dir(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise HoldshortError(
            f"Cannot write to the data folder {folder}: {error.strerror}. "
            "Fix its permissions, or choose another with --data-dir."
        ) from error


def write_atomically(path: Path, content: bytes, *, mode: int = 0o600) -> None:
    """After a crash, `path` holds either what it held before or all of `content`."""
    with tempfile.NamedTemporaryFile(dir=path.parent, delete_on_close=False) as draft:
        draft.write(content)
        draft.flush()
        os.fchmod(draft.fileno(), mode)
        os.fsync(draft.fileno())
        os.replace(draft.name, path)  # noqa: PTH105 (Python 3.12 never frees a name that a Path had)
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """A new file outlasts a power cut only once its folder has been synced."""
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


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
