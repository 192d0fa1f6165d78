"""How long a client will wait, so that it hears `pending` before it gives up and retries."""

import math
from collections.abc import Iterator
from contextlib import suppress

from holdshort.actions.request import Request

# A mark in the User-Agent, and that SDK's default timeout. General HTTP libraries are absent:
# their callers so often set a timeout that the name says nothing of it.
_SDK_SECONDS = {
    "PyGithub/": 15,
    "slackclient/": 30,
    "Botocore/": 60,
    "Stripe/v1 PythonBindings/": 80,
}
_HEADERS_IN_SECONDS = ("x-stainless-timeout", "x-stainless-read-timeout")
_GRPC_UNITS = {"H": 3600, "M": 60, "S": 1, "m": 1e-3, "u": 1e-6, "n": 1e-9}
_LEAST_MARGIN = 2


def fit(wait: float, request: Request) -> float:
    """`wait`, or less if the client would time out first."""
    return min([wait, *(timeout - _margin(timeout) for timeout in _timeouts(request))])


def _margin(timeout: float) -> float:
    return min(max(timeout / 10, _LEAST_MARGIN), timeout / 2)


def _timeouts(request: Request) -> list[float]:
    agent = request.header("user-agent")
    defaults: list[float] = [seconds for mark, seconds in _SDK_SECONDS.items() if mark in agent]
    return [seconds for seconds in _stated(request) if 0 < seconds < math.inf] or defaults


def _stated(request: Request) -> Iterator[float]:
    for name in _HEADERS_IN_SECONDS:
        with suppress(ValueError):  # An SDK with no timeout sends a word, such as "None".
            yield float(request.header(name))
    deadline = request.header("grpc-timeout")
    with suppress(ValueError, KeyError):
        yield float(deadline[:-1]) * _GRPC_UNITS[deadline[-1:]]
