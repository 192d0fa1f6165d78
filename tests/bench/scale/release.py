"""From sending an approval until the origin has the request, over a new TLS connection."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from tests.bench.figures import CannotMeasure, Row, spread
from tests.bench.scale.process import cold_product, cpu_seconds
from tests.support.origin import Answer, Origin

APPROVALS = 50


def approval():
    with (
        tempfile.TemporaryDirectory(prefix="bench-") as folder,
        Origin(http2=False) as origin,
        cold_product(folder, origin) as product,
        ThreadPoolExecutor(1) as agent,
    ):
        _release(product, agent, "warm")
        delays, cpu = zip(*(_release(product, agent, n) for n in range(APPROVALS)), strict=True)
    yield Row(
        "Approval to first byte at the origin",
        "Under 20 ms at the median",
        f"{spread(delays, 'ms', 1)}; the whole release takes {median(cpu):.1f} ms of CPU",
        median(delays) < 20,
    )


def _release(product, agent, name):
    """Both figures are in milliseconds."""
    path, arrivals = f"/orders/{name}", []

    def note(_):
        arrivals.append(time.perf_counter())
        return Answer()

    product.origin.answer(path, note)
    with product.client() as client:
        reply = agent.submit(client.post, f"https://shop.example.com{path}", json={"amount": 5})
        hold = product.admin.wait_for_hold(path)
        before, began = cpu_seconds(product), time.perf_counter()
        product.admin.approve(hold).raise_for_status()
        if reply.result().status_code != 200 or len(arrivals) != 1:
            raise CannotMeasure(f"an approved request arrived {len(arrivals)} times")
        return (arrivals[0] - began) * 1000, (cpu_seconds(product) - before) * 1000
