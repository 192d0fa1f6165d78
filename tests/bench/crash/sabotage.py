"""Faults put into the product on purpose, to show that the harness notices them."""

from dataclasses import replace

from holdshort.holds import sending
from holdshort.holds.model import State


def break_compare_and_swap():
    """A claim compares, and reports success, but swaps nothing."""
    sending.claim = lambda tx, hold, *_, **__: replace(hold, state=State.SENDING)
