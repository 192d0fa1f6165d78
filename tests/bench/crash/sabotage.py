"""Faults put into the product on purpose, to show that the harness notices them."""

from dataclasses import replace

from holdshort.core.holds import sending
from holdshort.core.holds.model import State


def break_compare_and_swap():
    """A claim compares, and reports success, but swaps nothing."""
    sending.claim = lambda tx, hold, *_, **__: replace(hold, state=State.SENDING)
