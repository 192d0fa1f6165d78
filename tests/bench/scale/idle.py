"""A proxy with its admin API and every pack, from its start until it has nothing to do."""

import tempfile
import time
from statistics import median

from tests.bench.figures import Row, spread
from tests.bench.scale.process import cold_product, cpu_seconds, megabytes
from tests.support.origin import Origin

STARTS, SETTLE_SECONDS, IDLE_SECONDS = 7, 0.5, 10


def idle():
    with Origin() as origin:
        _start(origin, 0)  # leaves Python's bytecode cached, as an installation does
        ready, cpu, memory, cores = zip(
            *(_start(origin, IDLE_SECONDS) for _ in range(STARTS)), strict=True
        )
    yield Row(
        "Idle",
        "Under 110 MB and 0.5% of a core",
        f"{spread(memory, 'MB')} and {spread([100 * each for each in cores], digits=2)}% of a core",
        median(memory) < 110 and median(cores) < 0.005,
    )
    yield Row(
        "First start, in an empty data folder",
        "Ready within 2 s",
        f"{spread(ready, 's', 2)}, using {median(cpu):.2f} s of CPU",
        median(ready) < 2,
    )


def _start(origin, idle_seconds):
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        product = cold_product(folder, origin)
        began = time.perf_counter()
        with product:
            product.anonymous.get("/readyz").raise_for_status()
            ready, starting = time.perf_counter() - began, cpu_seconds(product)
            time.sleep(SETTLE_SECONDS)
            began, before = time.perf_counter(), cpu_seconds(product)
            time.sleep(idle_seconds)
            cores = (cpu_seconds(product) - before) / (time.perf_counter() - began)
            return ready, starting, megabytes(product), cores
