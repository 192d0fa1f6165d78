"""Stores which identity each issued token belongs to. Only keyed hashes are kept."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from holdshort.store.interface import Row, Transaction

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
