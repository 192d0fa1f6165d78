"""From sending an approval until the origin has the request, over a new TLS connection."""

import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from tests.bench.figures import CannotMeasure, Row, spread
from tests.bench.peers.nginx import FILE_HOST
from tests.bench.peers.routes import field
from tests.bench.scale.process import cold_product, cpu_seconds

APPROVALS = 50


def approval():
    paths = [f"/orders/{number}" for number in range(APPROVALS)]
    with (
        field() as on,
        cold_product(on.folder(), on.origin) as product,
        ThreadPoolExecutor(1) as agent,
    ):
        _release(product, agent, "/orders/warm")
        began, cpu = zip(*(_release(product, agent, path) for path in paths), strict=True)
        _, *arrivals = on.origin.orders()
    if [path for path, _ in arrivals] != paths:
        raise CannotMeasure("the approved requests did not each arrive once.")
    delays = [(at - start) * 1000 for (_, at), start in zip(arrivals, began, strict=True)]
    yield Row(
        "Approval to first byte at the origin",
        "Under 20 ms at the median",
        f"{spread(delays, 'ms', 1)}; the whole release takes {median(cpu) * 1000:.1f} ms of CPU",
        median(delays) < 20,
    )


def _release(product, agent, path):
    """When the approval was sent, and the seconds of CPU from then until the agent's answer."""
    with product.client() as client:
        reply = agent.submit(client.post, f"https://{FILE_HOST}{path}", json={"amount": 5})
        hold = product.admin.wait_for_hold(path)
        before, began = cpu_seconds(product), time.time()
        product.admin.approve(hold).raise_for_status()
        if (status := reply.result().status_code) != 200:
            raise CannotMeasure(f"an approved request was answered {status}.")
        return began, cpu_seconds(product) - before
