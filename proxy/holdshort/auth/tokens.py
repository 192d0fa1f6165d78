"""Personal tokens. The store keeps only a hash of each secret."""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, replace

import orjson

from holdshort.audit import chain
from holdshort.auth.roles import Principal, Role
from holdshort.base.errors import HoldshortError
from holdshort.base.ids import new_id
from holdshort.base.people import LONGEST_NAME, NAME_PUNCTUATION, is_name
from holdshort.base.text import clip, inert
from holdshort.store.interface import Row, Transaction

SECRET_PREFIX = "hst_"


class TokenError(HoldshortError):
    pass


@dataclass(frozen=True, slots=True)
class Token:
    id: str
    person: str
    role: Role
    groups: tuple[str, ...]
    created_at: float
    revoked_at: float | None = None

    @property
    def caller(self) -> Principal:
        return Principal(self.person, self.role, self.groups)


def create(
    tx: Transaction, person: str, role: Role, groups: Iterable[str], actor: str
) -> tuple[Token, str]:
    """The token and its secret, which cannot be had again."""
    groups = tuple(dict.fromkeys(groups))
    check_name(person, "a person")
    for group in groups:
        check_name(group, "a group")
    if person.casefold() == chain.SYSTEM:
        raise TokenError(f'"{person}" is what the audit log calls Holdshort. Choose another name.')
    token = Token(new_id("t"), person, role, groups, tx.now)
    secret = SECRET_PREFIX + secrets.token_hex(32)
    record(tx, token, hashed(secret), actor)
    return token, secret


def record(tx: Transaction, token: Token, secret_hash: str, actor: str) -> None:
    tx.insert(
        "tokens",
        id=token.id,
        hash=secret_hash,
        person=token.person,
        role=token.role,
        group_names=orjson.dumps(token.groups).decode(),
        created_at=token.created_at,
    )
    _audit(tx, "token.created", actor, token)


def revoke(tx: Transaction, token_id: str, actor: str) -> Token:
    """Revoking a token a second time changes nothing."""
    if token_id.startswith(SECRET_PREFIX):
        raise TokenError("That is a token's secret. Give its id, from: holdshort token list")
    row = tx.row("SELECT * FROM tokens WHERE id = :id", id=inert(token_id))
    if row is None:
        raise TokenError(f'There is no token "{_quoted(token_id)}". See: holdshort token list')
    token = _from_row(row)
    if token.revoked_at is not None:
        return token
    tx.execute("UPDATE tokens SET revoked_at = :now WHERE id = :id", now=tx.now, id=token.id)
    _audit(tx, "token.revoked", actor, token)
    return replace(token, revoked_at=tx.now)


def issued(tx: Transaction) -> list[Token]:
    """Every token, revoked ones too, oldest first."""
    return [_from_row(row) for row in tx.rows("SELECT * FROM tokens ORDER BY created_at, id")]


def live(tx: Transaction) -> dict[str, Token]:
    """The tokens that are not revoked, by their secret's hash."""
    rows = tx.rows("SELECT * FROM tokens WHERE revoked_at IS NULL")
    return {row["hash"]: _from_row(row) for row in rows}


def find_live(tx: Transaction, secret_hash: str) -> Token | None:
    row = tx.row("SELECT * FROM tokens WHERE hash = :hash AND revoked_at IS NULL", hash=secret_hash)
    return _from_row(row) if row else None


def live_by_id(tx: Transaction, token_id: str) -> Token | None:
    row = tx.row("SELECT * FROM tokens WHERE id = :id AND revoked_at IS NULL", id=token_id)
    return _from_row(row) if row else None


def hashed(secret: str) -> str:
    # A secret is 256 random bits, so it needs neither salt nor a slow hash.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def check_name(name: str, of: str) -> None:
    if not is_name(name):
        raise TokenError(
            f'"{_quoted(name)}" cannot name {of}. Use up to {LONGEST_NAME} letters, digits, '
            f"inner spaces and {NAME_PUNCTUATION.strip()}, starting with a letter or digit."
        )


def _quoted(text: str) -> str:
    return inert(clip(text, 40))


def _audit(tx: Transaction, type_: str, actor: str, token: Token) -> None:
    chain.append(
        tx, type_, actor, token=token.id, person=token.person, role=token.role, groups=token.groups
    )


def _from_row(row: Row) -> Token:
    return Token(
        id=row["id"],
        person=row["person"],
        role=Role(row["role"]),
        groups=tuple(orjson.loads(row["group_names"])),
        created_at=row["created_at"],
        revoked_at=row["revoked_at"],
    )
