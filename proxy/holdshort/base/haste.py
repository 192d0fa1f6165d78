"""Lets pure work start on the event loop, and give up before any step that may take long."""

from collections.abc import Callable
from contextvars import ContextVar

_hurried = ContextVar("hurried", default=False)


class TooSlow(Exception):
    """The work has done nothing that lasts. Run it again on a thread."""


def hurried[*A, T](work: Callable[[*A], T], *arguments: *A) -> T:
    """Raises TooSlow."""
    token = _hurried.set(True)
    try:
        return work(*arguments)
    finally:
        _hurried.reset(token)


def slow_step() -> None:
    """Call before loading a library or a pack, or running a parser of a whole language."""
    if _hurried.get():
        raise TooSlow
