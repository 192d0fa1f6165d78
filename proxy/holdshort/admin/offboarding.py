"""Revoking a token, together with what rested on it."""

from holdshort.access import tokens
from holdshort.access.roles import Right
from holdshort.access.tokens import Token
from holdshort.base.people import same_person
from holdshort.holds import departures
from holdshort.holds.departures import TakenBack
from holdshort.store.interface import Transaction


def revoke_token(tx: Transaction, token_id: str, actor: str) -> tuple[Token, TakenBack]:
    """A token that has been replaced takes nothing with it, so rotation disturbs no work."""
    was_live = any(each.id == token_id for each in tokens.live(tx).values())
    token = tokens.revoke(tx, token_id, actor)
    if not (was_live and token.caller.may(Right.DECIDE)) or any(
        _replaces(other, token) for other in tokens.live(tx).values()
    ):
        return token, TakenBack()
    cause = f"Token {token.id} of {token.person} was revoked."
    return token, departures.take_back(tx, token.person, actor, cause)


def _replaces(other: Token, token: Token) -> bool:
    return (
        other.caller.may(Right.DECIDE)
        and set(other.groups) >= set(token.groups)
        and same_person(other.person, token.person)
    )
