"""Which audit events each kind of channel is told of."""

from collections.abc import Collection

import orjson

from holdshort.audit.chain import Event
from holdshort.core.holds import quorum, records
from holdshort.core.holds.model import Hold, State
from holdshort.features.grants import grants
from holdshort.features.notify import outbox
from holdshort.features.notify.outbox import Topic
from holdshort.features.plans import plan_holds
from holdshort.policy.schema.channels import Channel
from holdshort.store.interface import Transaction

DECISION_NEEDED = ("hold.opened", "hold.escalated")
"""The events that ask somebody to decide."""

_FOR_APPROVERS = {"hold.expired": "approval.expired", "hold.unknown": "approval.unknown"}


def each_event(
    channel: Channel, usual: Collection[str], tx: Transaction, event: Event
) -> list[Topic]:
    """For a channel that posts on each event. `usual` are its events if the policy names none."""
    hold = records.load(tx, event["hold"])
    if not (_is_worth_sending(event) and _matches(tx, channel, hold, event)):
        return []
    personal = _personal(tx, hold, event)
    topics = [Topic(event["type"])]
    topics += (each for each in personal if not channel.person or each.person in channel.person)
    return [each for each in topics if each.type in (channel.events or usual)]


def one_post(channel: Channel, tx: Transaction, event: Event) -> list[Topic]:
    """For a channel that posts once and updates that post, even if its filters change."""
    hold = records.load(tx, event["hold"])
    is_wanted = _is_worth_sending(event) and (
        outbox.has_announced(tx, channel.name, hold.id)
        or (event["type"] in DECISION_NEEDED and _matches(tx, channel, hold, event))
    )
    return [Topic(event["type"])] if is_wanted else []


def directly(people: Collection[str], tx: Transaction, event: Event) -> list[Topic]:
    """For direct messages to these people."""
    topics = _personal(tx, records.load(tx, event["hold"]), event)
    return [each for each in topics if each.person in people]


def _is_worth_sending(event: Event) -> bool:
    if event["type"] == "hold.opened":
        return event.get("grant") is None  # the hold may have got a grant since this event
    # Skip a failed send that restores the approval, which can happen on every retry.
    return (event.get("from"), event.get("to")) != (State.SENDING, State.APPROVED)


def _matches(tx: Transaction, channel: Channel, hold: Hold, event: Event) -> bool:
    return any(map(channel.takes_rule, plan_holds.rules_of(tx, hold))) and (
        not channel.group or not _groups_asked(tx, hold, event).isdisjoint(channel.group)
    )


def _groups_asked(tx: Transaction, hold: Hold, event: Event) -> set[str | None]:
    """The groups that could approve the hold at the time of the event."""
    escalations = tx.rows(
        "SELECT event FROM audit WHERE hold = :hold AND seq <= :seq AND type = 'hold.escalated'",
        hold=hold.id,
        seq=event["seq"],
    )
    first = {each.group for each in quorum.load(tx, hold.id, hold.created_at).requirements}
    return first | {orjson.loads(row["event"])["escalated_to"] for row in escalations}


def _personal(tx: Transaction, hold: Hold, event: Event) -> list[Topic]:
    if (type_ := _FOR_APPROVERS.get(event["type"])) is None:
        return []
    people = [each.person for each in quorum.load(tx, hold.id, hold.created_at).endorsements]
    if hold.grant_id and hold.state is State.UNKNOWN:
        people.append(grants.load(tx, hold.grant_id).person)
    return [Topic(type_, person) for person in dict.fromkeys(people)]
