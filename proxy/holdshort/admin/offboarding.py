"""Ends a person's access, and revokes their grants and unused approvals."""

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
    """Grants and approvals stay if the person has another token with the same groups."""
    was_live = any(each.id == token_id for each in tokens.live(tx).values())
    token = tokens.revoke(tx, token_id, actor)
    if not (was_live and token.caller.may(Right.DECIDE)) or any(
        _replaces(other.caller, token.caller) for other in tokens.live(tx).values()
    ):
        return token, TakenBack()
    cause = f"Token {token.id} of {token.person} was revoked."
    return token, take_back(tx, token.person, actor, cause)


def block_account(tx: Transaction, account_id: str, actor: str) -> tuple[Account, TakenBack]:
    """Also revokes the person's tokens, which would otherwise still let them in."""
    account = accounts.get(tx, account_id)
    accounts.set_blocked(tx, account, actor, blocked=True)
    for token in tokens.live(tx).values():
        if token.person.casefold() == account.person.casefold():
            tokens.revoke(tx, token.id, actor)
    return account, take_back(tx, account.person, actor, f"{account.person} was blocked.")


def forget_account(tx: Transaction, account_id: str, actor: str) -> tuple[Account, TakenBack]:
    """Also revokes their grants and approvals, since they may return under another name."""
    account = accounts.get(tx, account_id)
    accounts.forget(tx, account, actor)
    cause = f"The account of {account.person} was forgotten."
    return account, take_back(tx, account.person, actor, cause)


def follow_change(tx: Transaction, before: Principal | None, after: Principal | None) -> None:
    """Revoke a person's grants and approvals if the provider has taken a group from them."""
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
    # Include spent grants that approved a request which has not been sent yet.
    in_use = (grants.load(tx, hold.grant_id) for hold in unsent if hold.grant_id)
    live = {each.id: each for each in (*grants.all_active(tx), *in_use)}
    theirs = [each for each in live.values() if _depends_on(tx, each, person)]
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


def _depends_on(tx: Transaction, grant: Grant, person: str) -> bool:
    """Whether the person gave the grant, or approved the hold that it came from."""
    if grant.state is GrantState.REVOKED:
        return False
    return same_person(grant.person, person) or (
        grant.hold is not None and _has_approved(tx, records.load(tx, grant.hold), person)
    )


def _has_approved(tx: Transaction, hold: Hold, person: str) -> bool:
    return quorum.load(tx, hold.id, hold.created_at).given_by(person) is not None
