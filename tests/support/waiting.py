"""Waiting on things that happen in another process."""

import time

# Long enough for a loaded machine. Only a failing test ever waits this long.
PATIENCE = 20.0


def eventually(probe, what, seconds=PATIENCE):
    """Return the first true value of `probe()`, for state that announces no event."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.01)
    return value
