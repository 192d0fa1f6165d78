"""The HTTP client of the notifiers and the evaluator."""

import ssl
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager

import aiohttp
from yarl import URL

from holdshort.net.errors import Undelivered


class Poster:
    """It follows no redirect, and ignores HTTPS_PROXY, which may well name Holdshort itself."""

    def __init__(self, tls: Callable[[], ssl.SSLContext]) -> None:
        self._tls = tls
        self._session: aiohttp.ClientSession | None = None

    @asynccontextmanager
    async def post(
        self, url: URL, body: bytes, headers: Mapping[str, str]
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """A 2xx answer with its body unread. Raises Undelivered."""
        self._session = self._session or aiohttp.ClientSession(
            headers={"User-Agent": "Holdshort", "Content-Type": "application/json; charset=utf-8"},
            cookie_jar=aiohttp.DummyCookieJar(),
            connector=aiohttp.TCPConnector(limit=0),
        )
        tls = self._tls() if url.scheme == "https" else True
        try:
            async with self._session.post(
                url, data=body, headers=headers, ssl=tls, allow_redirects=False
            ) as answer:
                if not 200 <= answer.status < 300:
                    status, wait = answer.status, _asked_wait(answer)
                    raise Undelivered(f"it answered {status}", status=status, wait=wait)
                yield answer
        # aiohttp's own messages quote the URL.
        except aiohttp.ClientConnectorCertificateError:
            raise Undelivered("its certificate is not trusted") from None
        except aiohttp.ClientConnectorDNSError:
            raise Undelivered("its name did not resolve") from None
        except aiohttp.ClientConnectorError:
            raise Undelivered("no connection could be made") from None
        except aiohttp.ClientError as error:
            raise Undelivered(f"the exchange failed with {type(error).__name__}") from None

    async def close(self) -> None:
        if self._session:
            await self._session.close()


def _asked_wait(answer: aiohttp.ClientResponse) -> float:
    seconds = answer.headers.get("Retry-After", "")
    return float(seconds) if seconds.isdecimal() else 0
