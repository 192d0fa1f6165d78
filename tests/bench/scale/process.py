"""The product started cold, and what the kernel says of it."""

import sys
from contextlib import suppress
from pathlib import Path

from tests.bench.peers import processes
from tests.support.product import Product

# Any command but the default is a process of its own, which shares no memory and no imports.
COLD = (sys.executable, "-P", "-m", "holdshort")


def cold_product(folder, origin, *flags, **options):
    return Product(Path(folder), origin, *flags, command=COLD, **options)


def megabytes(product, field="VmRSS"):
    """Resident memory. `VmHWM` is its peak."""
    return processes.megabytes(product.process.pid, field)


def descriptors(product, kind=""):
    """How many it has open. A `kind` of "socket:" counts only those."""
    count = 0
    for link in Path(f"/proc/{product.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            count += str(link.readlink()).startswith(kind)
    return count


def cpu_seconds(product):
    return processes.cpu_seconds(product.process.pid)
