"""One bounded exchange with the provider."""

import asyncio
import re
import ssl
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import aiohttp
import orjson
from yarl import URL

from holdshort.access.oidc.errors import ProviderDown, Unproven

PATIENCE_SECONDS = 5
LARGEST_ANSWER = 512 << 10


@dataclass(frozen=True, slots=True)
class Fetcher:
    """It follows no redirect, and ignores HTTPS_PROXY, which may well name Holdshort itself."""

    tls: Callable[[], ssl.SSLContext]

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
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                status, body = await self._exchange(url, headers, form)
        # aiohttp's own messages may quote what was sent.
        except TimeoutError:
            problem = f"did not answer within {PATIENCE_SECONDS}s"
        except aiohttp.ClientConnectorCertificateError:
            problem = "has a certificate that is not trusted (see --upstream-ca)"
        except (aiohttp.ClientError, ValueError):
            problem = "cannot be reached"
        else:
            return _read(what, status, body)
        raise ProviderDown(f"the provider's {what} {problem}")

    async def _exchange(
        self, url: URL, headers: Mapping[str, str], form: Mapping[str, str] | None
    ) -> tuple[int, bytes]:
        method, tls = "POST" if form else "GET", self.tls() if url.scheme == "https" else True
        async with (
            aiohttp.ClientSession(headers=headers) as session,
            session.request(method, url, data=form, ssl=tls, allow_redirects=False) as answer,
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
        raise Unproven("That sign-in has been used, or has expired. Start again.")
    code = f" {error}" if re.fullmatch(r"[a-z]+(_[a-z]+){1,4}", error) else ""
    raise ProviderDown(f"the provider's {what} answered {status}{code}")
