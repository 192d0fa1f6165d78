"""The grant that lets an approved MCP call go on after the server has asked a question.

Its key is the ticket of the one round that may come next. Using it clears the key, and only the
server's next question sets another, so no round leaves twice and none follows a result.
"""

from holdshort.holds import grants, kills, queries, records
from holdshort.holds.grants import Grant, GrantState, Kind, Terms
from holdshort.holds.model import Hold, Visit
from holdshort.store.interface import Transaction

MOST_ROUNDS = 10  # as in the official SDKs


def expect(tx: Transaction, hold_id: str, ticket: str, *, within: float) -> None:
    """The server answered this hold's request with a question. It may be run twice, or late."""
    hold = records.load(tx, hold_id)
    if tx.row("SELECT id FROM grants WHERE hold = :hold", hold=hold.id):
        return
    source = grants.load(tx, hold.grant_id) if hold.grant_id else None
    if source and source.kind is Kind.CONTINUATION:
        if _is_latest_round(tx, hold):
            grants.set_key(tx, source.id, ticket)
        return
    if source:
        person, reason, given_at = source.person, source.reason, source.created_at
    else:
        last = [each for each in queries.decisions(tx, hold) if each.verdict == "approve"][-1]
        person, reason, given_at = last.person, last.reason, last.decided_at
    is_revoked = source is not None and source.state is GrantState.REVOKED
    if is_revoked or kills.first_covering(kills.since(tx, given_at), hold.subject):
        return
    terms = Terms(
        kind=Kind.CONTINUATION,
        agent=hold.agent,
        rule=hold.rule,
        host=hold.host,
        hold=hold.id,
        key=ticket,
        person=person,
        reason=reason,
        count=MOST_ROUNDS,
        expires_at=hold.changed_at + within,
    )
    grants.add(tx, terms)


def awaiting(tx: Transaction, visit: Visit) -> list[Grant]:
    ticket = visit.round and visit.round.ticket
    return grants.active(tx, Kind.CONTINUATION, visit.agent, key=ticket) if ticket else []


def punch(tx: Transaction, grant: Grant) -> None:
    grants.set_key(tx, grant.id, None)


def end(tx: Transaction, hold_id: str) -> None:
    """The server answered this hold's request with anything but a question."""
    grant_id = records.load(tx, hold_id).grant_id
    if grant_id and grants.load(tx, grant_id).kind is Kind.CONTINUATION:
        grants.close(tx, grant_id, f"The call ended with hold {hold_id}.")


def _is_latest_round(tx: Transaction, hold: Hold) -> bool:
    return not records.select(tx, "grant_id = :id AND seq > :seq", id=hold.grant_id, seq=hold.seq)
