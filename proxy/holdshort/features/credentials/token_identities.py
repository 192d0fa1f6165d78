"""Watches token exchanges, so that a retry with a renewed token still matches its hold.

The table `links` says which identity each token belongs to. It has only keyed hashes.
"""

import hashlib
from collections.abc import Awaitable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from holdshort.core.hooks import GateHooks, ResponseObserver
from holdshort.core.node import Node
from holdshort.policy.verdict import Verdict
from holdshort.request import token_exchanges
from holdshort.request.fingerprint.outline import Outline, digest
from holdshort.request.formats.encoding import Unreadable, decoded_body
from holdshort.request.http import Headers, Request
from holdshort.request.token_exchanges import Issuance, token_of
from holdshort.store.interface import Row, StoreError, Transaction

_MOST_CHUNKS = 64
LIFETIME = 30 * 86_400
MOST_PER_AGENT = 5000


@dataclass(frozen=True, slots=True)
class TokenLink:
    """One token exchange. Each token's hash also covers its agent and its issuer."""

    agent: str
    parent: str | None
    root: str
    """The identity that asked for the tokens, used if `parent` has no stored link."""
    terms: str
    tokens: tuple[str, ...]


class TokenGateHooks(GateHooks):
    def __init__(self, node: Node) -> None:
        self._node = node

    def wants_body(self, request: Request) -> bool:
        """Buffer the body of a small request for a token."""
        size = request.declared_size
        return (
            size is not None
            and size <= token_exchanges.LARGEST
            and token_exchanges.is_exchange(request)
        )

    async def identify(self, request: Request, agent: str, verdict: Verdict) -> str | None:
        """The identity behind the request's token, if a trusted issuer was seen to issue it."""
        if token := token_of(request, verdict.varies.issuers):
            hashes = [_hash(self._node, agent, issuer, token.secret) for issuer in token.issuers]
            with suppress(StoreError):  # Without an identity the token itself is compared.
                return await self._node.store.read(partial(identity_of, hashes=hashes))
        return None

    def observe(self, request: Request, agent: str, verdict: Verdict) -> ResponseObserver | None:
        is_small = isinstance(request.body, bytes) and len(request.body) <= token_exchanges.LARGEST
        if is_small and token_exchanges.is_exchange(request):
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
        if self._chunks_left <= 0 or len(self._body) + len(chunk) > token_exchanges.LARGEST:
            self._chunks_left = 0
            return None
        self._chunks_left -= 1
        self._body += chunk
        if (issuance := self._issuance()) is None:
            return None
        self._chunks_left = 0
        return self._node.backlog.write(partial(record, link=self._link(issuance)))

    def close(self) -> None:
        self._body = b""

    def _issuance(self) -> Issuance | None:
        response = replace(self._request, headers=self._headers, body=self._body)
        try:
            answer = decoded_body(response, token_exchanges.LARGEST)
        except Unreadable:
            return None
        is_whole = answer.rstrip().endswith((b"}", b"Response>"))
        return token_exchanges.issuance_of(self._request, answer) if is_whole else None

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


def record(tx: Transaction, link: TokenLink) -> None:
    """Link the tokens to an identity. A token's first link is never changed."""
    parent = _find(tx, link.parent) if link.parent else None
    identity = parent["identity"] if parent else link.root
    # Changed terms, such as scopes, make a new identity, since refresh tokens may inherit them.
    if parent is None or parent["terms"] != link.terms:
        identity = hashlib.sha256(f"{identity} {link.terms}".encode()).hexdigest()
    forget_old(tx)
    for token in link.tokens:
        tx.execute(
            """INSERT INTO links (token, agent, identity, terms, seen_at)
            VALUES (:token, :agent, :identity, :terms, :now) ON CONFLICT (token) DO NOTHING""",
            token=token,
            agent=link.agent,
            identity=identity,
            terms=link.terms,
            now=tx.now,
        )
    if parent:
        tx.execute(
            "UPDATE links SET seen_at = :now WHERE token = :token", now=tx.now, token=link.parent
        )
    tx.execute(
        """DELETE FROM links WHERE token IN (SELECT token FROM links WHERE agent = :agent
        ORDER BY seen_at DESC LIMIT :most OFFSET :most)""",
        agent=link.agent,
        most=MOST_PER_AGENT,
    )


def identity_of(tx: Transaction, hashes: Sequence[str]) -> str | None:
    """`hashes` are those of one token, one for each trusted issuer."""
    return next((row["identity"] for token in hashes if (row := _find(tx, token))), None)


def forget_old(tx: Transaction) -> None:
    tx.execute("DELETE FROM links WHERE seen_at <= :cutoff", cutoff=tx.now - LIFETIME)


def _find(tx: Transaction, token: str) -> Row | None:
    return tx.row(
        "SELECT identity, terms FROM links WHERE token = :token AND seen_at > :cutoff",
        token=token,
        cutoff=tx.now - LIFETIME,
    )
