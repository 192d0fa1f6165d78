"""Sentences about a hold. They quote only names that an operator chose, and no agent's text."""

from holdshort.core.holds.model import HoldDetails, HoldKind, State
from holdshort.features.canaries.canaries import Reveal
from holdshort.features.notify.notifier import Notice

_STATES = {
    State.PENDING: "needs a decision",
    State.APPROVED: "is approved, and not sent yet",
    State.REJECTED: "was rejected",
    State.EXPIRED: "expired, and was not sent",
    State.WITHDRAWN: "was withdrawn by its agent",
    State.REVOKED: "lost its approval, and was not sent",
    State.SUPERSEDED: "was not sent: a new hold takes its place",
    State.SENDING: "is being sent",
    State.SENT: "was sent",
    State.UNKNOWN: "may or may not have arrived",
    State.CLOSED: "was approved, which released nothing",
}
_OF_A_PLAN = {
    State.APPROVED: "is approved, and each step may pass once",
    State.REVOKED: "lost its approval, so no further step passes",
    State.CLOSED: "was approved, and its time is over",
}
_OUTCOMES = {"accept": "was answered", "decline": "was declined", "cancel": "was cancelled"}


def state_line(details: HoldDetails) -> str:
    hold = details.hold
    if details.extra(Reveal):
        return f"Hold {hold.id} was a canary"
    if details.reply:
        return f"Hold {hold.id} {_OUTCOMES[details.reply.action]}"
    if hold.kind == HoldKind.QUESTION and hold.state is State.PENDING:
        return f"Hold {hold.id} needs an answer"
    if hold.kind == HoldKind.PLAN and hold.state in _OF_A_PLAN:
        return f"Plan {hold.id} {_OF_A_PLAN[hold.state]}"
    if hold.kind != HoldKind.REQUEST and hold.state is State.EXPIRED:
        return f"Hold {hold.id} expired"
    return f"Hold {hold.id} {_STATES.get(hold.state, f'is {hold.state}')}"


def headline(notice: Notice) -> str:
    hold = notice.details.hold
    if notice.type == "approval.expired":
        return f"The approval of hold {hold.id} by {notice.person} expired unused"
    if notice.type == "approval.unknown":
        return f"Hold {hold.id}, approved by {notice.person}, {_STATES[State.UNKNOWN]}"
    if notice.type == "hold.escalated" and hold.state is State.PENDING:
        return f"Hold {hold.id} was escalated, and still needs a decision"
    return state_line(notice.details)


def advice(details: HoldDetails) -> str | None:
    if canary := details.extra(Reveal):
        return canary.unquoted
    match details.hold.state:
        case State.PENDING if details.hold.kind == HoldKind.QUESTION:
            return "Answer it in the inbox. The agent gets the answer, so give no secrets."
        case State.PENDING:
            return f"It needs {details.quorum.awaited()}."
        case State.UNKNOWN:
            return "Check at the origin before you approve it again."
    return None


def verdict(details: HoldDetails) -> str:
    hold = details.hold
    if hold.kind == HoldKind.QUESTION:
        return f"Agent {hold.agent} has a question{' from an MCP server' if hold.host else ''}."
    if hold.kind == HoldKind.DESCRIBED:
        return (
            f"Agent {hold.agent} describes an action. There is no request, so Holdshort has "
            "checked none of it, and approving releases nothing."
        )
    if hold.kind == HoldKind.PLAN:
        return f"Agent {hold.agent} submits a plan: tier {hold.tier}, {hold.effect}."
    ahead = " It asks ahead of making the request." if hold.raised_by == "agent" else ""
    return f"Agent {hold.agent}, tier {hold.tier}, {hold.effect}, rule {hold.rule}.{ahead}"
