"""The grant that covers the rest of a sequence, once a person's approval has begun it."""

import hashlib

from holdshort.holds import descriptions, grants, kills, queries, records
from holdshort.holds.grants import Filter, Grant, Kind, Terms
from holdshort.holds.model import Step
from holdshort.store.interface import Transaction


def begin(tx: Transaction, step: Step, hold_id: str) -> None:
    """`step` is the start, with the id that the origin gave. It may be run twice, or late."""
    hold, sequence = records.load(tx, hold_id), step.sequence
    shown = descriptions.load(tx, hold.id, excerpt=0)
    approvals = [each for each in queries.decisions(tx, hold) if each.verdict == "approve"]
    # The pack may have changed since, and only what the approver was told is granted.
    if not (approvals and shown and sequence.notice in shown.notes):
        return
    last = approvals[-1]
    if kills.first_covering(kills.since(tx, last.decided_at), hold.subject):
        return
    if grants.page(tx, Filter(hold=hold.id), limit=1)[0]:
        return
    terms = Terms(
        kind=Kind.SEQUENCE,
        agent=hold.agent,
        rule=hold.rule,
        host=hold.host,
        hold=hold.id,
        key=_key(step),
        person=last.person,
        reason=last.reason,
        count=sequence.count,
        bytes=sequence.bytes,
        expires_at=hold.changed_at + sequence.within,
    )
    grants.add(tx, terms)


def end(tx: Transaction, step: Step, hold_id: str) -> None:
    agent = records.load(tx, hold_id).agent
    for grant in grants.active(tx, Kind.SEQUENCE, agent, key=_key(step)):
        grants.close(tx, grant.id, f"The sequence ended with hold {hold_id}.")


def with_room_for(tx: Transaction, agent: str, step: Step) -> list[Grant]:
    return [
        grant
        for grant in grants.active(tx, Kind.SEQUENCE, agent, key=_key(step))
        if grant.bytes_used + step.size <= (grant.bytes or 0)
    ]


def _key(step: Step) -> str:
    return hashlib.sha256(ascii((step.place, step.sequence.start, step.id)).encode()).hexdigest()
