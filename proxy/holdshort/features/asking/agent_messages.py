"""What an agent is told when it asks for a hold's status."""

from holdshort.base.units import rfc3339
from holdshort.core.gate import messages
from holdshort.core.gate.refusal import Refusal, Status, not_sent
from holdshort.core.holds.model import AnswerState, Hold, HoldDetails, HoldKind, State
from holdshort.features.asking.ahead import UNGATED

_UNREAD = (
    " Its preview could not be read, perhaps for want of your credential. Make the call now, so "
    "that the person sees it with its preview and is not asked twice."
)
_STATUSES = {
    State.PENDING: Status.PENDING,
    State.REJECTED: Status.REJECTED,
    State.EXPIRED: Status.EXPIRED,
    State.WITHDRAWN: Status.WITHDRAWN,
}


def status_of(details: HoldDetails) -> Refusal:
    """The status and the message that describe the hold to its agent."""
    hold = details.hold
    match hold.state:
        case State.APPROVED | State.CLOSED | State.REVOKED if hold.kind == HoldKind.PLAN:
            return _plan(hold)
        case State.ANSWERED | State.CLOSED:
            return without_request(details)
        case _ if hold.kind != HoldKind.REQUEST:
            return without_request(details)
        case State.PENDING | State.APPROVED if hold.is_ahead:
            return ahead(details)
        case State.PENDING | State.APPROVED if hold.later:
            return messages.queued(hold)
        case State.PENDING:
            return messages.pending(hold)
        case State.APPROVED:
            message = (
                f"Hold {hold.id} is approved, and not yet sent. Make exactly the same call again "
                f"before {rfc3339(hold.deadline)}."
            )
            return Refusal(Status.PENDING, message, hold.id)
        case State.REJECTED:
            return messages.rejected(hold, details.decisions[-1])
        case State.EXPIRED:
            return messages.expired(hold)
        case State.WITHDRAWN:
            return messages.withdrawn(hold)
        case State.REVOKED:
            cause = f"The approval of hold {hold.id} was revoked. {hold.cause}"
            return not_sent(
                Status.KILLED if hold.killed_by else Status.REJECTED, cause, hold=hold.id
            )
        case State.SUPERSEDED:
            cause = f"Hold {hold.id} was superseded. {hold.cause} Follow that one."
            return not_sent(Status.QUEUED if hold.later else Status.PENDING, cause, hold=hold.id)
        case State.SENDING | State.UNKNOWN:
            return messages.unknown(hold.cause or "The origin has not answered yet.", hold.id)
        case State.SENT if hold.answer in (AnswerState.KEPT, AnswerState.COMING):
            message = f"Hold {hold.id} was sent, and the origin answered {hold.answer_status}."
            return Refusal(Status.SENT, message, hold.id)
        case State.SENT:
            return messages.answer_not_kept(hold)


def ahead(details: HoldDetails) -> Refusal:
    """The message for a hold that was opened ahead, and whose real request has not come."""
    hold, shown = details.hold, details.description
    until = rfc3339(hold.deadline)
    if shown and UNGATED in shown.notes:
        return Refusal(Status.PENDING, _ungated(hold), hold.id)
    if hold.state is State.APPROVED:
        message = (
            f"Hold {hold.id} is approved, and nothing has been sent. Make the call yourself, "
            f"exactly as you attached it, before {until}. The approval covers it once."
        )
        return Refusal(Status.PENDING, message, hold.id)
    message = (
        f"Nothing has been sent. Hold {hold.id} waits for a person's approval until {until}. Do "
        "not ask again: wait for it, then make the call yourself, exactly as you attached it."
    )
    sections = shown.preview.sections if shown and shown.preview else ()
    is_unread = any(each.status in ("failed", "impossible") for each in sections)
    return Refusal(Status.PENDING, message + _UNREAD * is_unread, hold.id)


def _plan(hold: Hold) -> Refusal:
    """The message for a plan that has been approved."""
    if hold.state is not State.APPROVED:
        message = f"Plan {hold.id} has ended, so any further step is held. {hold.cause}"
        ended = Status.EXPIRED if hold.state is State.CLOSED else Status.REJECTED
        return Refusal(Status.KILLED if hold.killed_by else ended, message, hold.id)
    message = (
        f"Plan {hold.id} is approved. Holdshort sends none of it: make its calls yourself, before "
        f"{rfc3339(hold.deadline)}. Each step passes once, and any other gated call is held."
    )
    return Refusal(Status.PENDING, message, hold.id)


def _ungated(hold: Hold) -> str:
    """The policy lets this request pass, so the hold cannot tell whether it has been sent."""
    unseen = "The policy does not hold this call, so the hold will not show whether you made it."
    if hold.state is State.APPROVED:
        return (
            f"Hold {hold.id} is approved. Make the call yourself, exactly as you attached it, "
            f"unless you already have. {unseen}"
        )
    return (
        f"Hold {hold.id} waits for a person's approval until {rfc3339(hold.deadline)}. Do not ask "
        f"again or go ahead: wait for it, then make the call yourself. {unseen}"
    )


def without_request(details: HoldDetails) -> Refusal:
    """The message for a described action or a question, which has nothing to send."""
    hold = details.hold
    reason = f" Reason: {hold.cause}" if hold.cause and hold.state is not State.EXPIRED else ""
    return Refusal(_STATUSES.get(hold.state, Status.ERROR), _outcome(details) + reason, hold.id)


def _outcome(details: HoldDetails) -> str:
    hold, reply = details.hold, details.reply
    awaited = "answer" if hold.kind == HoldKind.QUESTION else "approval"
    match reply.action if reply else hold.state:
        case State.PENDING:
            return (
                f"Hold {hold.id} waits for a person's {awaited} until {rfc3339(hold.deadline)}. "
                "Do not ask again or go ahead: wait for it."
            )
        case State.CLOSED:
            return (
                f"A person approved hold {hold.id}, so you may do what you described. This "
                "releases no request: one that is gated is still held when you make it."
            )
        case State.REJECTED:
            return f"A person rejected hold {hold.id}. Do not do it, and do not ask again."
        case "accept":
            return f"A person answered hold {hold.id}. The answer is in `answer.content`."
        case "decline":
            return f"A person declined to answer hold {hold.id}. Do not ask it again."
        case "cancel":
            return f"A person dismissed hold {hold.id} without an answer. That is not a yes."
    return f"Hold {hold.id} is {hold.state}, with no {awaited}. That is not a yes."
