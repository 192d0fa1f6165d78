"""Fetches JSON from the provider, within limits of time and size."""

import asyncio
import re
import ssl
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import aiohttp
import orjson
from yarl import URL

from holdshort.auth.oidc.errors import InvalidSignin, ProviderDown
from holdshort.net.http_client import HttpRoute
from holdshort.net.upstream import DIRECT, Upstream

TIMEOUT_SECONDS = 5
LARGEST_ANSWER = 512 << 10


@dataclass(frozen=True, slots=True)
class Fetcher:
    tls: Callable[[], ssl.SSLContext]
    upstream: Upstream = DIRECT

    async def json(
        self,
        what: str,
        url: URL,
        authorization: str | None = None,
        form: Mapping[str, str] | None = None,
    ) -> dict[str, Any]:
        """GET, or POST a form. `what` names the endpoint in errors."""
        headers = {"User-Agent": "Holdshort", "Accept": "application/json"}
        headers |= {"Authorization": authorization} if authorization else {}
        route = HttpRoute(url, self.tls, self.upstream)
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                status, body = await self._exchange(url, route.options(headers), form)
        # aiohttp's own messages may quote what was sent.
        except TimeoutError:
            problem = f"did not answer within {TIMEOUT_SECONDS}s"
        except (aiohttp.ClientError, ValueError) as error:
            if failure := route.proxy_failure(error):
                problem = f"cannot be reached: {failure}"
            elif isinstance(error, aiohttp.ClientConnectorCertificateError):
                problem = "has a certificate that is not trusted (see --upstream-ca)"
            else:
                problem = "cannot be reached"
        else:
            return _read(what, status, body)
        raise ProviderDown(f"the provider's {what} {problem}")

    async def _exchange(
        self, url: URL, options: Mapping[str, Any], form: Mapping[str, str] | None
    ) -> tuple[int, bytes]:
        async with (
            aiohttp.ClientSession() as session,
            session.request("POST" if form else "GET", url, data=form, **options) as answer,
        ):
            try:
                return answer.status, await answer.content.readexactly(LARGEST_ANSWER + 1)
            except asyncio.IncompleteReadError as whole:
                return answer.status, whole.partial


def _read(what: str, status: int, body: bytes) -> dict[str, Any]:
    if len(body) > LARGEST_ANSWER:
        raise ProviderDown(f"the provider's {what} sent more than {LARGEST_ANSWER >> 10} KiB")
    try:
        found = orjson.loads(body)
    except ValueError:
        found = None
    if status == 200:
        if isinstance(found, dict):
            return found
        raise ProviderDown(f"the provider's {what} sent no JSON object")
    # Only OAuth's error code is passed on: a description may quote the request.
    error = str(found.get("error", "")) if isinstance(found, dict) else ""
    if error == "invalid_grant":
        raise InvalidSignin("That sign-in has been used, or has expired. Start again.")
    code = f" {error}" if re.fullmatch(r"[a-z]+(_[a-z]+){1,4}", error) else ""
    raise ProviderDown(f"the provider's {what} answered {status}{code}")
