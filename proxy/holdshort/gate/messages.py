"""What an agent is told: what happened, and what to do next."""

from holdshort.base.units import format_size, rfc3339
from holdshort.gate.refusal import Refusal, Status, not_sent
from holdshort.holds.kills import Kill, Level
from holdshort.holds.model import Decision, Hold, State
from holdshort.policy.verdict import Verdict

_NO_WAY_ROUND = "Do not retry it or look for another way to do the same thing."
_CHECK_FIRST = "Check with a read whether it took effect before you try again."
_HOW_IT_ENDED = {
    State.SENT: "was approved and sent, so this one would do it a second time",
    State.SENDING: "was approved and is being sent, so this one would do it a second time",
    State.UNKNOWN: "was approved and may have arrived, so this one might do it a second time",
    State.PENDING: "is also waiting for a decision",
}


def pending(hold: Hold, earlier: Hold | None) -> Refusal:
    message = (
        f"Holdshort has not sent this request. It needs a person's approval, and is waiting as "
        f"hold {hold.id} until {rfc3339(hold.expires_at)}. Nothing is wrong with it. Make exactly "
        "the same call again later: once approved, it goes through. A changed request needs a "
        "new approval."
    )
    if earlier:
        ending = _HOW_IT_ENDED.get(earlier.state, f"was {earlier.state}")
        message += f" The same request was made before: hold {earlier.id} {ending}."
    return Refusal(Status.PENDING, message, hold.id)


def rejected(hold: Hold, decision: Decision) -> Refusal:
    said = f"Reason: {_sentence(decision.reason or '')}"
    if decision.suggest:
        said += f" Suggestion: {_sentence(decision.suggest)}"
    cause = f"A person rejected hold {hold.id}. {said} Do not repeat it unchanged."
    return not_sent(Status.REJECTED, cause, hold=hold.id)


def expired(hold: Hold) -> Refusal:
    cause = f"Hold {hold.id} expired. {hold.cause} This is no rejection: call again to ask anew."
    return not_sent(Status.EXPIRED, cause, hold=hold.id)


def withdrawn(hold: Hold) -> Refusal:
    cause = f"Hold {hold.id} was withdrawn. Call again to ask anew."
    return not_sent(Status.WITHDRAWN, cause, hold=hold.id)


def denied(verdict: Verdict, hold_id: str | None = None) -> Refusal:
    cause = f'Rule "{verdict.rule}" denies it: {_sentence(verdict.denial or "")} {_NO_WAY_ROUND}'
    return not_sent(Status.DENIED, cause, hold=hold_id)


def killed(kill: Kill, hold_id: str | None = None) -> Refusal:
    stopped = "requests" if kill.scope.level is Level.ALL else "writes"
    reason = f" Reason: {_sentence(kill.reason)}" if kill.reason else ""
    cause = (
        f"An operator's kill switch ({kill.id}) has stopped {stopped} like this one.{reason} "
        f"{_NO_WAY_ROUND} Stop, and tell your user."
    )
    return not_sent(Status.KILLED, cause, hold=hold_id)


def store_down(hold_id: str | None = None) -> Refusal:
    cause = "Its store is failing, and it lets no write leave unrecorded. Try again later."
    return not_sent(Status.ERROR, cause, hold=hold_id)


def unreachable(cause: str, hold_id: str | None = None) -> Refusal:
    if hold_id:
        cause += f" The approval of hold {hold_id} still stands: make the same call again."
    return not_sent(Status.ERROR, cause, hold=hold_id, code=502)


def read_failed(cause: str) -> Refusal:
    return Refusal(Status.ERROR, f"Holdshort got no answer to this read. {cause}", code=502)


def unknown(cause: str, hold_id: str | None = None) -> Refusal:
    which = f" (hold {hold_id})" if hold_id else ""
    message = (
        f"Holdshort began to send this request{which}, and does not know whether it arrived. "
        f"{cause} It will not send it again by itself. {_CHECK_FIRST}"
    )
    return Refusal(Status.UNKNOWN, message, hold_id)


def upload_cut(found: str, cleared: int, largest_held: int, *, is_read: bool) -> Refusal:
    message = (
        f"Holdshort cut this request off partway. {found} The origin got its headers and at most "
        f"the first {cleared:,} bytes of its body, and never its end. "
        + ("" if is_read else f"It may have acted on that part. {_CHECK_FIRST} ")
        + "Take that data out or, to ask for a person's approval, send it with a Content-Length "
        f"of at most {format_size(largest_held)}."
    )
    return Refusal(Status.DENIED if is_read else Status.UNKNOWN, message)


def answer_not_kept(hold: Hold) -> Refusal:
    message = (
        f"Holdshort already sent this request once, as hold {hold.id}, and the origin answered "
        f"with status {hold.answer_status}. That answer was not kept. {_CHECK_FIRST}"
    )
    return Refusal(Status.SENT, message, hold.id)


def _sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."
