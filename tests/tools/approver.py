"""A person who approves every hold, each a while after it opens."""

import contextlib
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

DELAY = float(os.environ.get("HOLDSHORT_TEST_APPROVAL_DELAY", "0.3"))


@contextlib.contextmanager
def approving(product, delay=DELAY):
    """Yields the list of the holds that have been approved so far."""
    approved, over = [], threading.Event()
    admin = product.admin

    def approve_when_due():
        first_seen = {}
        while not over.wait(0.05):
            for hold in reversed(admin.holds(state="pending")):
                if time.monotonic() - first_seen.setdefault(hold["id"], time.monotonic()) >= delay:
                    approved.append(hold)
                    admin.approve(hold).raise_for_status()

    with ThreadPoolExecutor(1) as pool:
        approver = pool.submit(approve_when_due)
        try:
            yield approved
        finally:
            over.set()
            approver.result()
