"""From sending an approval until the origin has the request, over a new TLS connection."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from statistics import median

from tests.bench.figures import CannotMeasure, Row, spread
from tests.bench.peers.nginx import FILE_HOST
from tests.bench.peers.routes import field
from tests.bench.scale.process import cold_product
from tests.support.waiting import PATIENCE

APPROVALS = 100


def approval():
    began = {}
    with (
        field() as on,
        cold_product(on.folder(), on.origin) as product,
        closing(HTTPConnection(product.admin_url.removeprefix("http://"), timeout=PATIENCE)) as api,
        ThreadPoolExecutor(1) as agent,
    ):
        for number in range(APPROVALS):
            held, direct = f"/orders/held-{number}", f"/orders/direct-{number}"
            began[held] = _release(product, api, agent, held)
            began[direct] = _send(on.direct(), direct)
        arrivals = on.origin.orders()
    if [path for path, _ in arrivals] != list(began):
        raise CannotMeasure("the requests did not each arrive once.")
    delays = [(at - began[path]) * 1000 for path, at in arrivals]
    ours, direct = delays[::2], delays[1::2]
    yield Row(
        "Approval to first byte at the origin",
        "Under 20 ms at the median",
        f"{spread(ours, 'ms', 1)}; a direct request on a new connection, {spread(direct, 'ms', 1)}",
        median(ours) < 20,
    )


def _release(product, api, agent, path):
    """When the approval was sent. Its client is lean, since it shares the cores."""
    with product.client() as client:
        reply = agent.submit(client.post, f"https://{FILE_HOST}{path}", json={"amount": 5})
        hold = product.admin.wait_for_hold(path)
        headers = {"Authorization": f"Bearer {product.admin.token}"}
        began = time.time()
        api.request("POST", f"/v1/holds/{hold['id']}/approve", headers=headers)
        with api.getresponse() as decided:
            decided.read()
        if (statuses := (decided.status, reply.result().status_code)) != (200, 200):
            raise CannotMeasure(f"an approval and its request were answered {statuses}.")
        return began


def _send(route, path):
    with closing(route.connection()) as connection:
        began = time.time()
        connection.request("POST", path)
        connection.getresponse().read()
        return began
