"""Watches token exchanges, so that a retry with a renewed token still matches its hold."""

from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from holdshort.core.hooks import GateHooks, ResponseObserver
from holdshort.core.node import Node
from holdshort.features.credentials import token_links
from holdshort.features.credentials.token_links import TokenLink
from holdshort.policy.verdict import Verdict
from holdshort.request.fingerprint.outline import Outline, digest
from holdshort.request.formats.encoding import Unreadable, decoded_body
from holdshort.request.http import Headers, Request
from holdshort.request.identity import exchanges
from holdshort.request.identity.exchanges import Issuance
from holdshort.request.identity.issuers import token_of
from holdshort.store.interface import StoreError

_MOST_CHUNKS = 64


class TokenGateHooks(GateHooks):
    def __init__(self, node: Node) -> None:
        self._node = node

    def wants_body(self, request: Request) -> bool:
        """Buffer the body of a small request for a token."""
        size = request.declared_size
        return size is not None and size <= exchanges.LARGEST and exchanges.is_exchange(request)

    async def identify(self, request: Request, agent: str, verdict: Verdict) -> str | None:
        """The identity behind the request's token, if a trusted issuer was seen to issue it."""
        if token := token_of(request, verdict.varies.issuers):
            hashes = [_hash(self._node, agent, issuer, token.secret) for issuer in token.issuers]
            with suppress(StoreError):  # Without an identity the token itself is compared.
                return await self._node.store.read(partial(token_links.identity_of, hashes=hashes))
        return None

    def observe(self, request: Request, agent: str, verdict: Verdict) -> ResponseObserver | None:
        is_small = isinstance(request.body, bytes) and len(request.body) <= exchanges.LARGEST
        if is_small and exchanges.is_exchange(request):
            return ExchangeObserver(self._node, request, agent)
        return None


class ExchangeObserver:
    def __init__(self, node: Node, request: Request, agent: str) -> None:
        self._node, self._request, self._agent = node, request, agent
        self._headers: Headers = ()
        self._body = b""
        self._chunks_left = 0

    def begin(self, status: int, headers: Headers) -> None:
        self._headers = headers
        self._chunks_left = _MOST_CHUNKS if status in (200, 201) else 0

    def feed(self, chunk: bytes) -> Awaitable[None] | None:
        """Delay the response's last chunk until the link is stored, for the token's first use."""
        if self._chunks_left <= 0 or len(self._body) + len(chunk) > exchanges.LARGEST:
            self._chunks_left = 0
            return None
        self._chunks_left -= 1
        self._body += chunk
        if (issuance := self._issuance()) is None:
            return None
        self._chunks_left = 0
        return self._node.backlog.write(partial(token_links.record, link=self._link(issuance)))

    def close(self) -> None:
        self._body = b""

    def _issuance(self) -> Issuance | None:
        response = replace(self._request, headers=self._headers, body=self._body)
        try:
            answer = decoded_body(response, exchanges.LARGEST)
        except Unreadable:
            return None
        is_whole = answer.rstrip().endswith((b"}", b"Response>"))
        return exchanges.issuance_of(self._request, answer) if is_whole else None

    def _link(self, issuance: Issuance) -> TokenLink:
        hashed = partial(_hash, self._node, self._agent, issuance.issuer)
        return TokenLink(
            agent=self._agent,
            parent=hashed(issuance.parent) if issuance.parent else None,
            root=hashed(("proof", issuance.proof)),
            terms=hashed(("terms", issuance.terms)),
            tokens=tuple(map(hashed, issuance.tokens)),
        )


def _hash(node: Node, agent: str, issuer: str, secret: Outline) -> str:
    return digest(node.keys.fingerprint, "link v1", (agent, issuer, secret))
