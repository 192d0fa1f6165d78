"""Ending someone's access, together with what rested on it."""

from holdshort.access import accounts, tokens
from holdshort.access.accounts import Account
from holdshort.access.roles import Caller, Right
from holdshort.access.tokens import Token
from holdshort.audit import chain
from holdshort.base.people import same_person
from holdshort.holds import departures
from holdshort.holds.departures import TakenBack
from holdshort.store.interface import Transaction


def revoke_token(tx: Transaction, token_id: str, actor: str) -> tuple[Token, TakenBack]:
    """A token that has been replaced takes nothing with it, so rotation disturbs no work."""
    was_live = any(each.id == token_id for each in tokens.live(tx).values())
    token = tokens.revoke(tx, token_id, actor)
    if not (was_live and token.caller.may(Right.DECIDE)) or any(
        _replaces(other.caller, token.caller) for other in tokens.live(tx).values()
    ):
        return token, TakenBack()
    cause = f"Token {token.id} of {token.person} was revoked."
    return token, departures.take_back(tx, token.person, actor, cause)


def block_account(tx: Transaction, account_id: str, actor: str) -> tuple[Account, TakenBack]:
    """Their personal tokens go too, or blocking someone would not shut them out."""
    account = accounts.get(tx, account_id)
    accounts.set_blocked(tx, account, actor, blocked=True)
    for token in tokens.live(tx).values():
        if token.person.casefold() == account.person.casefold():
            tokens.revoke(tx, token.id, actor)
    return account, departures.take_back(
        tx, account.person, actor, f"{account.person} was blocked."
    )


def forget_account(tx: Transaction, account_id: str, actor: str) -> tuple[Account, TakenBack]:
    """They may come back under another name, so what they gave under this one cannot stand."""
    account = accounts.get(tx, account_id)
    accounts.forget(tx, account, actor)
    cause = f"The account of {account.person} was forgotten."
    return account, departures.take_back(tx, account.person, actor, cause)


def follow_change(tx: Transaction, before: Caller | None, after: Caller | None) -> None:
    """The provider has given someone other groups."""
    if before and before.may(Right.DECIDE) and not (after and _replaces(after, before)):
        cause = f"{before.person} has left a group at the provider."
        departures.take_back(tx, before.person, chain.SYSTEM, cause)


def _replaces(other: Caller, earlier: Caller) -> bool:
    return (
        other.may(Right.DECIDE)
        and set(other.groups) >= set(earlier.groups)
        and same_person(other.person, earlier.person)
    )
