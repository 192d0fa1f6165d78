"""An admin token whose secret the operator made, for a deployment that starts unattended."""

from pathlib import Path

from holdshort.audit import chain
from holdshort.auth import tokens
from holdshort.auth.roles import Role
from holdshort.base import logs, people
from holdshort.base.ids import new_id
from holdshort.store.interface import Transaction

PERSON = people.FILE_ADMIN

_SHORTEST, _LONGEST = 32, 1024
_VISIBLE_ASCII = frozenset(range(0x21, 0x7F))


def read(file: Path) -> str:
    """The hash of the file's secret."""
    try:
        secret = file.read_bytes().strip()
    except OSError as error:
        raise tokens.TokenError(f"Cannot read {file}: {error.strerror}.") from error
    if not (_SHORTEST <= len(secret) <= _LONGEST and _VISIBLE_ASCII.issuperset(secret)):
        raise tokens.TokenError(
            f"{file} must hold one secret of {_SHORTEST} to {_LONGEST} ASCII characters, with no "
            "spaces. Make one with: openssl rand -hex 32"
        )
    return tokens.hashed(secret.decode())


def adopt(tx: Transaction, secret_hash: str) -> None:
    """Make this the only live token from a file. A revoked secret stays revoked."""
    known = tx.row("SELECT person, revoked_at FROM tokens WHERE hash = :hash", hash=secret_hash)
    if known and known["person"] != PERSON:
        raise tokens.TokenError(
            f"--admin-token-file holds the token of {known['person']}. Give it a secret of its own."
        )
    if known and known["revoked_at"] is not None:
        # It revokes nothing: a replica that still has the old file must not lock everyone out.
        logs.warning("admin_token_revoked", message="Put a new secret in --admin-token-file.")
        return
    for live_hash, token in tokens.live(tx).items():
        if token.person == PERSON and live_hash != secret_hash:
            tokens.revoke(tx, token.id, chain.SYSTEM)
    if known is None:
        token = tokens.Token(new_id("t"), PERSON, Role.ADMIN, (), tx.now)
        tokens.record(tx, token, secret_hash, chain.SYSTEM)
