"""One agent's small call, and a kill, beside each kind of noisy agent. Run: make bench-fairness"""

import json
import math
import multiprocessing
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path

from tests.bench.fairness import noisy
from tests.bench.figures import CannotMeasure, table
from tests.support.noise import with_descriptors
from tests.support.origin import Origin
from tests.support.product import Product
from tests.support.waiting import PATIENCE, eventually

TARGET_MS, ROUNDS, LONGEST_SECONDS = 250, 200, 80
HOST = "quiet.example.com"
BODY = json.dumps({"note": "An ordinary sentence. " * 100})
POLICY = f"""
tunnel: [{noisy.TUNNEL}]
rules: [{{name: quiet, match: {{host: {HOST}}}, tier: 0}}]
"""
FLAGS = ("--gateway", "--smtp", "127.0.0.1:0", "--smtp-relay", "mail.example.com:587")


@contextmanager
def gateway_beside(name):
    """The product, once the noise has begun, and the count of what the noisy agent has done."""
    spawn = multiprocessing.get_context("spawn")
    (pipe, its_pipe), done = spawn.Pipe(), spawn.Value("q", 0, lock=False)
    process = spawn.Process(target=noisy.run, args=(name, its_pipe, done))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        origin = stack.enter_context(Origin())
        process.start()
        stack.callback(process.kill)
        its_origin, its_ca, sink = pipe.recv()
        (ca_file := folder / "noisy-ca.pem").write_bytes(its_ca)
        product = Product(
            folder,
            origin,
            *(*FLAGS, "--upstream-ca", ca_file),
            policy=POLICY,
            connect_to=[f"{HOST}::{origin.address}", f"{noisy.TUNNEL}::{sink}", f"::{its_origin}"],
            command=with_descriptors(noisy.DESCRIPTORS),
        )
        stack.enter_context(product)
        one_round(product)  # which makes the tokens, and loads what a first request needs
        token, admin = product.person("agent", "noisy").token, product.admin_url.split("//")[1]
        addresses = (product.proxy_address, admin, product.smtp_address)
        pipe.send(noisy.Agent(token, *addresses, str(product.ca_file)))
        eventually(lambda: done.value, "the noise to begin")
        yield product, done
        if not process.is_alive():
            raise CannotMeasure("the noisy agent failed")


def timed_post(connection, path, body, headers=()):
    """Milliseconds from connecting to the end of the answer."""
    began = time.monotonic()
    with closing(connection):
        connection.request(
            "POST", path, body, {"Content-Type": "application/json", **dict(headers)}
        )
        reply = connection.getresponse()
        text = reply.read()
    if reply.status >= 300:
        raise CannotMeasure(f"{path} was answered {reply.status}: {text[:200]}")
    return 1000 * (time.monotonic() - began)


def one_round(product):
    token = product.person("agent", "quiet").token
    product.person("agent", "third")
    agent = HTTPSConnection(product.proxy_address, timeout=PATIENCE, context=product.trust())
    agent.set_tunnel(HOST, 443, {"Proxy-Authorization": f"Bearer {token}"})
    call = timed_post(agent, "/notes", BODY)

    def as_admin(path, **body):
        admin = HTTPConnection(product.admin_url.split("//")[1], timeout=PATIENCE)
        bearer = {"Authorization": f"Bearer {product.admin.token}"}
        return timed_post(admin, path, json.dumps(body), bearer)

    kill = as_admin("/v1/kill", agent="third")  # not of the noisy one, whose noise would end
    as_admin("/v1/resume", all=True, reason="The round is over.")
    return call, kill


def p99(times):
    return sorted(times)[math.ceil(0.99 * len(times)) - 1]


def measure(name):
    """The cells of its row, and whether it met the target."""
    with gateway_beside(name) as (product, done):
        rounds, deadline = [], time.monotonic() + LONGEST_SECONDS
        while len(rounds) < ROUNDS and time.monotonic() < deadline:
            rounds.append(one_round(product))
        if len(product.origin.requests) != len(rounds) + 1:
            raise CannotMeasure("a call did not reach its origin once")
        status = Path(f"/proc/{product.process.pid}/status").read_text()
        peak = int(status.split("VmHWM:")[1].split()[0]) * 1024 // 10**6
        print(f"{name}: {len(rounds)} rounds, {done.value} noisy acts", file=sys.stderr)
    series = list(zip(*rounds, strict=True))
    is_met = len(rounds) == ROUNDS and all(p99(times) <= TARGET_MS for times in series)
    figures = (f"{statistics.median(times):.0f} / {p99(times):.0f}" for times in series)
    return [*figures, str(peak)], is_met


def main(names):
    if unknown := set(names) - set(noisy.KINDS):
        return f"No such kind: {', '.join(unknown)}. Choose from {', '.join(noisy.KINDS)}."
    rows = []
    for name in names or noisy.KINDS:
        try:
            cells, is_met = measure(name)
        except (CannotMeasure, OSError) as error:
            print(f"{name}: {error!r}", file=sys.stderr)
            cells, is_met = ["Failed", "", ""], False
        rows.append([noisy.KINDS[name].__doc__, *cells, "Met" if is_met else "**Missed**"])
    headings = ("Call, ms: median / 99%", "Kill, ms: median / 99%", "Peak memory, MB", "Result")
    print(table(("The noisy agent", *headings), rows))
    return int(any(row[-1] != "Met" for row in rows))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
