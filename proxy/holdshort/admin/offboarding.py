"""Ending someone's access, together with what rested on it."""

from dataclasses import dataclass

from holdshort.audit import chain
from holdshort.auth import accounts, tokens
from holdshort.auth.accounts import Account
from holdshort.auth.roles import Principal, Right
from holdshort.auth.tokens import Token
from holdshort.base.people import same_person
from holdshort.core.holds import quorum, records
from holdshort.core.holds.model import Hold, State
from holdshort.features.grants import grants
from holdshort.features.grants.grants import Grant, GrantState
from holdshort.store.interface import Transaction


@dataclass(frozen=True, slots=True)
class TakenBack:
    grants: int = 0
    approvals: int = 0


def revoke_token(tx: Transaction, token_id: str, actor: str) -> tuple[Token, TakenBack]:
    """A token that has been replaced takes nothing with it, so rotation disturbs no work."""
    was_live = any(each.id == token_id for each in tokens.live(tx).values())
    token = tokens.revoke(tx, token_id, actor)
    if not (was_live and token.caller.may(Right.DECIDE)) or any(
        _replaces(other.caller, token.caller) for other in tokens.live(tx).values()
    ):
        return token, TakenBack()
    cause = f"Token {token.id} of {token.person} was revoked."
    return token, take_back(tx, token.person, actor, cause)


def block_account(tx: Transaction, account_id: str, actor: str) -> tuple[Account, TakenBack]:
    """Their personal tokens go too, or blocking someone would not shut them out."""
    account = accounts.get(tx, account_id)
    accounts.set_blocked(tx, account, actor, blocked=True)
    for token in tokens.live(tx).values():
        if token.person.casefold() == account.person.casefold():
            tokens.revoke(tx, token.id, actor)
    return account, take_back(tx, account.person, actor, f"{account.person} was blocked.")


def forget_account(tx: Transaction, account_id: str, actor: str) -> tuple[Account, TakenBack]:
    """They may come back under another name, so what they gave under this one cannot stand."""
    account = accounts.get(tx, account_id)
    accounts.forget(tx, account, actor)
    cause = f"The account of {account.person} was forgotten."
    return account, take_back(tx, account.person, actor, cause)


def follow_change(tx: Transaction, before: Principal | None, after: Principal | None) -> None:
    """The provider has given someone other groups."""
    if before and before.may(Right.DECIDE) and not (after and _replaces(after, before)):
        cause = f"{before.person} has left a group at the provider."
        take_back(tx, before.person, chain.SYSTEM, cause)


def _replaces(other: Principal, earlier: Principal) -> bool:
    return (
        other.may(Right.DECIDE)
        and set(other.groups) >= set(earlier.groups)
        and same_person(other.person, earlier.person)
    )


def take_back(tx: Transaction, person: str, actor: str, cause: str) -> TakenBack:
    unsent = records.select(
        tx,
        """state = 'approved'
        OR state = 'pending' AND EXISTS (SELECT seq FROM decisions WHERE hold = holds.id)""",
    )
    # A spent grant can still have approved what has not left.
    in_use = (grants.load(tx, hold.grant_id) for hold in unsent if hold.grant_id)
    live = {each.id: each for each in (*grants.all_active(tx), *in_use)}
    theirs = [each for each in live.values() if _rests_on(tx, each, person)]
    for grant in theirs:
        grants.revoke(tx, grant.id, actor, cause)
    approved = [hold for hold in unsent if not hold.grant_id and _has_approved(tx, hold, person)]
    for hold in approved:
        records.add_decision(tx, hold, person, "revoke", cause)
        if hold.state is State.APPROVED:
            records.move(tx, hold, State.REVOKED, actor, cause)
        else:
            records.audit(tx, hold, "hold.endorsement_revoked", actor, person=person, reason=cause)
    return TakenBack(len(theirs), len(approved))


def _rests_on(tx: Transaction, grant: Grant, person: str) -> bool:
    """A sequence rests on everyone who approved its start."""
    if grant.state is GrantState.REVOKED:
        return False
    return same_person(grant.person, person) or (
        grant.hold is not None and _has_approved(tx, records.load(tx, grant.hold), person)
    )


def _has_approved(tx: Transaction, hold: Hold, person: str) -> bool:
    return quorum.load(tx, hold.id, hold.created_at).given_by(person) is not None
