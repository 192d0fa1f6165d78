"""Two settings of the interpreter that bound how long a kill or a decision can be kept waiting."""

import gc
import sys

_SWITCH_SECONDS = 0.001


def shorten_pauses() -> None:
    """Call once everything that lives as long as the process has been loaded."""
    # A full collection would otherwise walk every module and pack, with the loop standing still.
    gc.freeze()
    # The store's thread gives up the GIL at each statement, and a busy loop keeps it this long.
    sys.setswitchinterval(_SWITCH_SECONDS)
