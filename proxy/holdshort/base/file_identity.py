"""Tells a file from a copy of it."""

import os
import struct
import sys
from pathlib import Path

# From linux/stat.h and linux/fcntl.h. Python has no statx of its own.
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_BYTES = 256
_BTIME_OFFSET = 80


def identity(file: Path) -> str:
    """The file's inode number and creation time, since inode numbers are soon reused.

    Neither changes with a remount, a rename or a new owner, as the device and ctime would.
    """
    found = file.stat()
    birth = _linux_birth(file) if sys.platform == "linux" else getattr(found, "st_birthtime", None)
    return f"inode {found.st_ino}" + (f", born {birth}" if birth else "")


def _linux_birth(file: Path) -> str | None:
    import ctypes

    statx = getattr(ctypes.CDLL(None), "statx", None)
    found = ctypes.create_string_buffer(_STATX_BYTES)
    if statx is None or statx(_AT_FDCWD, os.fsencode(file), 0, _STATX_BTIME, found) != 0:
        return None
    (filled,) = struct.unpack_from("I", found)
    seconds, nanoseconds = struct.unpack_from("qI", found, _BTIME_OFFSET)
    return f"{seconds}.{nanoseconds:09}" if filled & _STATX_BTIME else None
