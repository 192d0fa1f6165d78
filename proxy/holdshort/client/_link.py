"""The way to the agent API: through the proxy that the environment names."""

import os
from base64 import b64encode
from urllib.parse import unquote_to_bytes, urlsplit

from holdshort.client._results import HoldshortError, Response

_API = "http://holdshort.internal"
# HTTPS first, since that is the proxy which an agent's calls meet.
_VARIABLES = ("https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY")


class Link:
    """The credential is kept out of the URL, which libraries quote in their errors."""

    def __init__(self, proxy: str | None) -> None:
        self._proxy: str | None = None  # Under capture, the API's name reaches it with no proxy.
        self._headers: dict[str, str] = {}
        if proxy is not None:
            self._use(proxy, "proxy")
        elif variable := next(filter(os.environ.get, _VARIABLES), None):
            self._use(os.environ[variable], variable)

    def __str__(self) -> str:
        return self._proxy or _API

    def _use(self, url: str, source: str) -> None:
        try:
            parts = urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or parts.path.strip("/") or parts.query or parts.fragment:
            raise ValueError(f"{source} is not a proxy's URL, such as http://127.0.0.1:8080.")
        login, _, address = parts.netloc.rpartition("@")
        self._proxy = f"{parts.scheme}://{address}"
        if login:
            basic = b64encode(unquote_to_bytes(login)).decode()
            self._headers["Proxy-Authorization"] = f"Basic {basic}"

    async def send(self, method: str, target: str, body: object, seconds: float) -> Response:
        import aiohttp

        timeout = aiohttp.ClientTimeout(total=seconds)
        try:
            async with (
                aiohttp.ClientSession(proxy=self._proxy, timeout=timeout) as session,
                session.request(
                    method, _API + target, json=body, headers=self._headers, allow_redirects=False
                ) as answer,
            ):
                headers = {
                    name.lower(): ", ".join(answer.headers.getall(name)) for name in answer.headers
                }
                return Response(code=answer.status, headers=headers, body=await answer.read())
        except TimeoutError:
            cause = f"{seconds:g} seconds passed"
        except aiohttp.ClientError as error:
            cause = str(error)
        # Raised out here so as not to chain aiohttp's error, which holds the request's headers.
        raise HoldshortError(f"No answer from Holdshort at {self}: {cause}")
