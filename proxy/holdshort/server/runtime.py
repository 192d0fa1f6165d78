"""Settings of the interpreter and the allocator, for short pauses and a small process.

glibc gives back only the top of a heap, and keeps one heap for each thread. Buffers that come and
go among things that stay leave holes in all of them, and the process grows by a megabyte a minute.
"""

import asyncio
import ctypes
import gc
import os
import sys
from importlib import import_module

_SWITCH_SECONDS = 0.001
_ROOTS = "SSL_CERT_FILE"
_M_ARENA_MAX = -8
_TRIM_SECONDS = 30  # seldom, since on a large heap it stops the process as a full collection does

_libc = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_libc, "gnu_get_libc_version")


def share_one_heap() -> None:
    """Call before any thread starts. Python's threads take turns, so they seldom wait for it."""
    if _IS_GLIBC:
        _libc.mallopt(_M_ARENA_MAX, 1)


async def keep_heap_trimmed() -> None:
    while _IS_GLIBC:
        await asyncio.sleep(_TRIM_SECONDS)
        _libc.malloc_trim(0)


def hasten_start() -> None:
    """Call before the node's modules are imported."""
    # Nearly all that is imported stays, so until `shorten_pauses` each object is walked once.
    gc.set_threshold(10_000, 1_000_000)
    _import_aiohttp()


def _import_aiohttp() -> None:
    """It would parse the system's roots twice, for default contexts that a node never uses."""
    roots, os.environ[_ROOTS] = os.environ.get(_ROOTS), os.devnull
    try:
        import_module("aiohttp")
    finally:
        del os.environ[_ROOTS]
        if roots is not None:
            os.environ[_ROOTS] = roots


def shorten_pauses() -> None:
    """Call once everything that lives as long as the process has been loaded."""
    # A full collection would otherwise walk every module and pack, with the loop standing still.
    gc.freeze()
    # A closed connection leaves cycles, which by default pile up for minutes under a light load.
    # Python still waits until a quarter of the old objects are new, so a large heap costs no more.
    gc.set_threshold(700, 10, 1)
    # The store's thread gives up the GIL at each statement, and a busy loop keeps it this long.
    sys.setswitchinterval(_SWITCH_SECONDS)
