"""A model call: 200 KB of prompt, and an answer streamed as events."""

import json
import random
import sys
import time
import zlib
from contextlib import closing
from dataclasses import dataclass
from statistics import median, quantiles

from tests.bench.figures import CannotMeasure, Row, spread, table
from tests.bench.peers import model, processes
from tests.bench.peers.nginx import MODEL_HOST, MODEL_PATH
from tests.bench.peers.routes import DIRECT, HOLDSHORT, MITMDUMP, field, interleaved

ROUNDS, CALLS = 9, 5
PROMPT_BYTES = 200_000

_WORDS = 'the order was refunded, because "key" def total(items): return 42 /src/app.py'.split()
_HEADERS = {"Content-Type": "application/json", "Authorization": "Bearer bench-token"}


@dataclass(frozen=True)
class Round:
    """All but the memory in milliseconds."""

    cpu: float
    call: float
    delays: list[float]
    peak_megabytes: float


def streamed():
    prompts = [_prompt(random.Random(seed)) for seed in range(1 + CALLS)]
    with field() as on:
        port = on.origin.model_port
        routes = [on.direct(), on.mitmdump(), on.mitmdump(streaming=True), on.squid()]
        routes.append(on.holdshort(MODEL_HOST))
        command = [sys.executable, model.__file__, str(port)]
        with processes.serving(command, port, on.folder() / "log"):
            results = interleaved(routes, ROUNDS, lambda route: _round(route, prompts))
    _print(routes, results)

    ours, theirs = ([each.call for each in results[name]] for name in (HOLDSHORT, MITMDUMP))
    yield Row(
        "200 KB model call with a streamed answer",
        "No slower than `mitmdump`",
        f"{spread(ours, 'ms', 1)}; `mitmdump` {spread(theirs, 'ms', 1)}",
        median(ours) <= median(theirs),
    )
    delays = [median(each.delays) for each in results[HOLDSHORT]]
    tail = _tail(results[HOLDSHORT])
    yield Row(
        "Each event of that answer",
        "Passed on within 2 ms",
        f"{spread(delays, 'ms', 2)} from origin to client, 99% within {tail:.2f} ms; "
        f"direct, 99% within {_tail(results[DIRECT]):.2f} ms",
        tail <= 2,
    )


def _print(routes, results):
    lines = []
    for route in routes:
        rounds = results[route.name]
        cpu = spread([each.cpu for each in rounds], "ms", 1) if route.pid else ""
        call = spread([each.call for each in rounds], "ms", 1)
        delay = spread([median(each.delays) for each in rounds], "ms", 2)
        peak = spread([each.peak_megabytes for each in rounds], "MB") if route.pid else ""
        lines.append((route.name, cpu, call, delay, f"{_tail(rounds):.2f} ms", peak))
    headings = ("Route", "CPU per call", "Whole call", "Event delay", "99% within", "Peak memory")
    print(table(headings, lines), end="\n\n", file=sys.stderr)


def _tail(rounds):
    return quantiles([delay for each in rounds for delay in each.delays], n=100)[-1]


def _prompt(chance):
    messages, size = [], 0
    while size < PROMPT_BYTES:
        role = "assistant" if len(messages) % 2 else "user"
        messages.append({"role": role, "content": " ".join(chance.choices(_WORDS, k=160))})
        size += len(json.dumps(messages[-1]))
    return json.dumps({"model": "bench", "stream": True, "messages": messages}).encode()


def _round(route, prompts):
    warming, *timed = prompts
    calls, delays = [], []
    with closing(route.connection()) as connection:
        _call(connection, warming)
        before = route.cpu_seconds()
        for prompt in timed:
            start = time.monotonic()
            delays += _call(connection, prompt)
            calls.append(time.monotonic() - start)
        cpu = (route.cpu_seconds() - before) / len(timed)
    peak = processes.peak_megabytes(route.pid) if route.pid else 0
    return Round(cpu * 1e3, median(calls) * 1e3, [delay * 1e3 for delay in delays], peak)


def _call(connection, prompt):
    """How long each event took from the model to here."""
    connection.request("POST", MODEL_PATH, prompt, _HEADERS)
    response = connection.getresponse()
    if response.status != 200:
        raise CannotMeasure(f"a model call was answered {response.status}: {response.read(300)!r}")
    arrivals = [(time.monotonic(), line) for line in response if line.strip()]
    events = [(at, json.loads(line.removeprefix(b"data: "))) for at, line in arrivals]
    checksum = zlib.crc32(prompt)
    expected = [(number, checksum) for number in range(model.EVENTS)]
    if [(event["number"], event["prompt"]) for _, event in events] != expected:
        raise CannotMeasure("the prompt or the events were changed on the way.")
    return [at - event["sent"] for at, event in events]
