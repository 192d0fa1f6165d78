"""How long a held request waits for a decision before its client is told `pending`.

A try must end before the client's own timeout, and before its signature or token expires: sending
it after that would spend the approval on a 401 or a 403. If the client retries by itself, it is
told to, and its next try goes on with the same wait.
"""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import re2
from cachetools import TTLCache

from holdshort.base.units import parse_duration
from holdshort.core.gate.refusal import RETRY_AFTER_SECONDS, Refusal, Status
from holdshort.policy.policy import Policy
from holdshort.request import staleness
from holdshort.request.http import Request

DEFAULT_WAIT = 25
LONGEST_WAIT = 3600
"""The most seconds that an agent may ask for, with Holdshort-Wait or `?wait=`."""

_HEADERS_IN_SECONDS = ("x-stainless-timeout", "x-stainless-read-timeout")
_GRPC_UNITS = {"H": 3600, "M": 60, "S": 1, "m": 1e-3, "u": 1e-6, "n": 1e-9}
_LEAST_MARGIN = 2
_AWS_ATTEMPT = re2.compile(rb"attempt=(\d+); ?max=(\d+)")
# npm pauses longest between tries: one minute.
_LONGEST_PAUSE = 90
_MOST_CALLS = 20_000

type CallKey = tuple[str, str | None]
"""What the tries of one call share: the fingerprint and the retry key."""


class BadOption(Exception):
    """The message is a sentence for the agent."""


@dataclass(frozen=True, slots=True)
class ClientTimeout:
    in_all: float
    """Seconds, over all the tries of one call."""
    per_try: float = math.inf
    retries_on: int | None = None
    """The status that makes the client try again, if it has a try left."""

    @property
    def seconds(self) -> float:
        """How long this try waits."""
        return min(self.in_all, self.per_try)


def of(
    request: Request, policy: Policy, configured: float | None, asked: float | None = None
) -> ClientTimeout:
    """`configured` is the operator's --wait, and `asked` the agent's Holdshort-Wait."""
    client = policy.pack_index.client(request.header("user-agent"))
    waits = (asked, configured, policy.defaults.wait, client.wait, DEFAULT_WAIT)
    # An agent that asks for a wait has set its client's timeout to match.
    per_try = math.inf if asked is not None else fit(math.inf, request, client.timeout)
    return ClientTimeout(
        in_all=next(wait for wait in waits if wait is not None),
        per_try=min(per_try, _while_valid(request)),
        retries_on=None if _is_last_try(request) else client.retries_on,
    )


class Retries:
    """Keeps what is left of a call's wait from one of its tries to the next."""

    def __init__(self) -> None:
        self._seconds_left: TTLCache[CallKey, float] = TTLCache(_MOST_CALLS, _LONGEST_PAUSE)

    def resume(self, call: CallKey, timeout: ClientTimeout) -> ClientTimeout:
        """`timeout`, less what the call's earlier tries have waited."""
        left = self._seconds_left.pop(call, timeout.in_all)
        return replace(timeout, in_all=min(left, timeout.in_all))

    def answer(self, call: CallKey, timeout: ClientTimeout, refusal: Refusal) -> Refusal:
        """A `pending` gets a status that brings the client back, if its wait is not over."""
        left = timeout.in_all - timeout.seconds
        if refusal.status is not Status.PENDING or timeout.retries_on is None or left <= 0:
            return refusal
        self._seconds_left[call] = left
        return replace(refusal, code=timeout.retries_on)


def fit(wait: float, request: Request, usual_timeout: float | None = None) -> float:
    """`wait`, or less if the client would time out first."""
    stated = [seconds for seconds in _stated_timeouts(request) if 0 < seconds < math.inf]
    timeouts = stated or ([usual_timeout] if usual_timeout else [])
    return min([wait, *(timeout - _margin(timeout) for timeout in timeouts)])


def _margin(timeout: float) -> float:
    return min(max(timeout / 10, _LEAST_MARGIN), timeout / 2)


def _stated_timeouts(request: Request) -> Iterator[float]:
    for name in _HEADERS_IN_SECONDS:
        with suppress(ValueError):  # An SDK with no timeout sends a word, such as "None".
            yield float(request.header(name))
    deadline = request.header("grpc-timeout")
    with suppress(ValueError, KeyError):
        yield float(deadline[:-1]) * _GRPC_UNITS[deadline[-1:]]


def _while_valid(request: Request) -> float:
    """It ends one Retry-After early, so that the retry finds the token expired and renews it."""
    return max(staleness.seconds_valid(request, time.time()) - RETRY_AFTER_SECONDS, 0)


def _is_last_try(request: Request) -> bool:
    attempt = _AWS_ATTEMPT.search(request.header("amz-sdk-request").encode(errors="replace"))
    return bool(attempt and attempt[1] == attempt[2])


def wait_asked(request: Request) -> float | None:
    wait = request.header("holdshort-wait")
    return parse_wait(wait, "Holdshort-Wait") if wait else None


def parse_wait(text: str, name: str) -> float:
    try:
        return min(parse_duration(text), LONGEST_WAIT)
    except ValueError:
        raise BadOption(f"{name} takes a number of seconds, such as 30.") from None
