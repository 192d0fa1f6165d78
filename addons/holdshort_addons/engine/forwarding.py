"""An http:// request that is handed to an upstream proxy whole, as curl would hand it."""

import socket
from collections.abc import Callable
from dataclasses import replace

from holdshort.net.proxy_client import is_squid_error
from holdshort.net.upstream import UpstreamProxy
from holdshort.request.http import Request
from holdshort_addons.engine.errors import Broken
from holdshort_addons.engine.heads import AnswerHead
from holdshort_addons.engine.internals.origin import OriginStream, OriginWire
from holdshort_addons.engine.tls import Tls


def can_be_forwarded(request: Request, *, as_http2: bool) -> bool:
    """Proxies forward only plain HTTP/1.1, and their answer to TRACE would echo the password."""
    is_plain = request.scheme == "http" and not (as_http2 or request.values("upgrade"))
    return is_plain and request.target.startswith("/") and request.method.upper() != "TRACE"


class ForwardingWire(OriginWire):
    def __init__(
        self,
        sock: socket.socket,
        tls: Tls,
        request: Request,
        proxy: UpstreamProxy,
        on_idle: Callable[[], None],
    ) -> None:
        super().__init__(sock, tls, request, offer_http2=False, on_idle=on_idle)
        self._proxy = proxy

    def open(self, request: Request) -> OriginStream:
        headers = (*request.headers, *self._proxy.headers.items())
        request = replace(request, target=request.origin + request.target, headers=headers)
        stream = self.streams[1] = _ForwardedStream(self, request, self._proxy)
        return stream


class _ForwardedStream(OriginStream):
    def __init__(self, wire: ForwardingWire, request: Request, proxy: UpstreamProxy) -> None:
        super().__init__(wire, 1, request)
        self._proxy = proxy

    async def answer(self) -> AnswerHead:
        head = await super().answer()
        # A client would take a 407 for Holdshort's, and Squid's error pages quote the password.
        if head.status == 407 or is_squid_error(head.headers):
            raise Broken(f"The request failed: {self._proxy.refusal(head.status)}.")
        return head
