"""Keeps the process's size near what it uses. With any C library but glibc, this does nothing.

glibc gives back only the top of a heap, and keeps one heap for each thread. Buffers that come and
go among things that stay leave holes in all of them, and the process grows by a megabyte a minute.
"""

import asyncio
import ctypes

_M_ARENA_MAX = -8
_TRIM_SECONDS = 30  # seldom, since on a large heap it stops the process as a full collection does

_libc = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_libc, "gnu_get_libc_version")


def share_one() -> None:
    """Call before any thread starts. Python's threads take turns, so they seldom wait for it."""
    if _IS_GLIBC:
        _libc.mallopt(_M_ARENA_MAX, 1)


async def keep_trimmed() -> None:
    while _IS_GLIBC:
        await asyncio.sleep(_TRIM_SECONDS)
        _libc.malloc_trim(0)
