"""The agent API's calls. Each is written once, as a coroutine."""

import asyncio
import json
import re
from collections.abc import Callable, Coroutine, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, Concatenate
from urllib.parse import urlencode

from holdshort.client._link import Link
from holdshort.client._replies import read_reply
from holdshort.client._results import (
    Document,
    Gates,
    Hold,
    HoldshortError,
    Reply,
    Response,
    Verdict,
)

_NOTHING_TO_COLLECT = 409
_LONGEST_WAIT = 3600


@dataclass(frozen=True, slots=True)
class Request:
    """A request that the agent means to make. `body` is its exact text, or its fields."""

    method: str
    url: str = field(repr=False)
    headers: Mapping[str, str] | None = field(default=None, repr=False, kw_only=True)
    body: str | dict[str, Any] | list[Any] | None = field(default=None, repr=False, kw_only=True)


class AsyncClient:
    """Holdshort's agent API. It keeps no connection open, so there is nothing to close.

    `proxy` is a URL, and defaults to the usual variables. `timeout` is added to each `wait`.
    """

    def __init__(self, proxy: str | None = None, *, timeout: float = 30) -> None:
        if not timeout > 0:
            raise ValueError("timeout takes a number of seconds above 0.")
        self._link, self._timeout = Link(proxy), timeout

    def __repr__(self) -> str:
        return f"<AsyncClient of {self._link}>"

    async def gates(self, host: str | None = None) -> Gates:
        """What is gated for this agent, on every host or on one, and guidance for its prompt."""
        query = f"?{urlencode({'host': host})}" if host else ""
        return self._read(Gates, await self._send("GET", f"/v1/gates{query}"))

    async def preflight(self, request: Request) -> Verdict:
        """The policy's verdict on a request. It sends nothing and opens no hold."""
        return self._read(Verdict, await self._send("POST", "/v1/preflight", _stated(request)))

    async def request_approval(
        self,
        action: str,
        *,
        risk: str,
        context: str | dict[str, Any] | None = None,
        request: Request | None = None,
        requests: Iterable[Request] | None = None,
        scope: dict[str, str] | None = None,
    ) -> Hold:
        """Ask ahead. With a `request`, the approval covers that request when it is made.

        `requests` are a plan: one approval covers each of them once.
        """
        stated = request and _stated(request)
        body = _given(action=action, risk=risk, context=context, request=stated, scope=scope)
        if requests is not None:
            body["requests"] = list(map(_stated, requests))
        return self._read(Hold, await self._send("POST", "/v1/approvals", body))

    async def ask(
        self,
        question: str,
        *,
        schema: dict[str, Any] | None = None,
        context: str | dict[str, Any] | None = None,
        scope: dict[str, str] | None = None,
    ) -> Hold:
        """Put a question to a person. Follow the hold for its `answer`."""
        body = _given(question=question, schema=schema, context=context, scope=scope)
        return self._read(Hold, await self._send("POST", "/v1/questions", body))

    async def follow(self, hold: str, *, wait: float = 0) -> Hold:
        """The hold, once there is something to act on or `wait` seconds have passed."""
        return self._read(Hold, await self._send("GET", _path(hold), wait=wait))

    async def collect(self, hold: str, *, wait: float = 0) -> Reply:
        """What became of a held request, with the origin's `response` if it was kept."""
        response = await self._send("GET", f"{_path(hold)}/response", wait=wait)
        is_holdshorts = "holdshort-status" in response.headers
        if not is_holdshorts and response.headers.get("holdshort-hold") == hold:
            return replace(read_reply(response), response=response)
        if is_holdshorts and response.code == _NOTHING_TO_COLLECT:
            return read_reply(response)
        raise self._failure(response)

    async def withdraw(self, hold: str) -> Hold:
        """End a hold that has not begun to be sent."""
        return self._read(Hold, await self._send("DELETE", _path(hold)))

    async def _send(self, method: str, path: str, body: object = None, wait: float = 0) -> Response:
        if not 0 <= wait <= _LONGEST_WAIT:
            raise ValueError(f"wait takes a number of seconds from 0 to {_LONGEST_WAIT}.")
        target = f"{path}?wait={wait:.3f}" if wait else path
        return await self._link.send(method, target, body, wait + self._timeout)

    def _read[T: Document](self, kind: type[T], response: Response) -> T:
        try:
            if 200 <= response.code < 300:
                return kind._of(json.loads(response.body))
        except (ValueError, TypeError):
            pass
        raise self._failure(response)

    def _failure(self, response: Response) -> HoldshortError:
        if status := response.headers.get("holdshort-status"):
            return HoldshortError(read_reply(response).message, response.code, status)
        message = f"{self._link} answered {response.code}, but not as Holdshort does."
        return HoldshortError(message, response.code)


def _path(hold: str) -> str:
    if not (isinstance(hold, str) and re.fullmatch(r"[\w-]+", hold, re.ASCII)):
        raise ValueError("hold takes a hold's id: the `hold` of a Reply, or the `id` of a Hold.")
    return f"/v1/holds/{hold}"


def _stated(request: Request) -> dict[str, object]:
    headers = dict(request.headers) if request.headers else None
    return _given(method=request.method, url=request.url, headers=headers, body=request.body)


def _given(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def _blocking[**P, T](
    call: Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Client", P], T]:
    @wraps(call)
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return _finish(call(self._client, *args, **kwargs))

    return method


def _finish[T](call: Coroutine[Any, Any, T]) -> T:
    """On a thread of its own, since the caller's may be running a loop, as a notebook's is."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(call)
    try:
        with ThreadPoolExecutor(1, "holdshort-client") as thread:
            try:
                return thread.submit(loop.run_until_complete, task).result()
            finally:
                loop.call_soon_threadsafe(task.cancel)  # Ctrl-C must not sit out the wait.
    finally:
        loop.close()


class Client:
    """AsyncClient's calls, blocking. Threads may share one."""

    def __init__(self, proxy: str | None = None, *, timeout: float = 30) -> None:
        self._client = AsyncClient(proxy, timeout=timeout)

    def __repr__(self) -> str:
        return f"<Client of {self._client._link}>"

    gates = _blocking(AsyncClient.gates)
    preflight = _blocking(AsyncClient.preflight)
    request_approval = _blocking(AsyncClient.request_approval)
    ask = _blocking(AsyncClient.ask)
    follow = _blocking(AsyncClient.follow)
    collect = _blocking(AsyncClient.collect)
    withdraw = _blocking(AsyncClient.withdraw)
