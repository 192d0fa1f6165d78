"""A request meets the holds: which one is its own, and may it be sent now."""

from dataclasses import dataclass, replace

from holdshort.audit import chain
from holdshort.core.holds import (
    capacity,
    descriptions,
    opening,
    queries,
    quorum,
    records,
    sending,
    twins,
)
from holdshort.core.holds.model import REJECTION_SECONDS, Decision, GatedRequest, Hold, State, Twin
from holdshort.core.holds.preview import Preview
from holdshort.core.kills import kills
from holdshort.core.kills.kills import Kill
from holdshort.features.asking import ahead
from holdshort.features.deferred import stored_request
from holdshort.features.grants import granting, sequence_grants
from holdshort.features.previews import raising
from holdshort.policy.verdict import Verdict
from holdshort.store.interface import Transaction

RETRY_SECONDS = 300
_RETRY_KEYS_PER_HOLD = 32

_GONE_OUT = (State.SENDING, State.SENT, State.UNKNOWN)
_IS_RETRY = """(cut_off_at >= :cut_off_since
    OR EXISTS (SELECT key FROM retry_keys WHERE hold = holds.id AND key = :key))"""


@dataclass(frozen=True, slots=True)
class Match:
    """Where a visit stands."""

    hold: Hold
    claimed: bool
    """This visit, and no other, is to send it."""
    rejection: Decision | None
    earlier: Hold | None
    twin: Twin | None
    to_confirm: Preview | None = None
    """It is approved, but cannot be claimed until this has been found still true."""


def arrive(tx: Transaction, visit: GatedRequest, local_kill: Kill | None = None) -> Match | Kill:
    """Give the visit a place on a hold, which it keeps until `leave`."""
    retried = [each for each in _retried(tx, visit) if not granting.may_repeat(tx, each, visit)]
    # Even under a kill, a retry hears the truth about what has already left.
    hold = _first(retried, State.SENDING, State.SENT) or _first(retried, State.UNKNOWN)
    if hold is None:
        if kill := local_kill or kills.covering(tx, visit.subject):
            return kill
        sequence_grants.begin_if_approved(tx, visit)
        hold = _existing(tx, visit, {each.id for each in retried}) or ahead.meet(tx, visit)
        if hold is None and (start := granting.awaited(tx, visit)):
            return _standing(tx, visit, _join(tx, visit, start))
        hold = (
            granting.approve_if_covered(tx, hold, visit) if hold else opening.open_hold(tx, visit)
        )
        if visit.parcel and hold.state in (State.PENDING, State.APPROVED):
            if not hold.later:
                capacity.check(
                    tx, visit.policy.limits, visit.agent, len(visit.parcel.sealed), holds=0
                )
            hold = stored_request.queue(tx, hold, visit.parcel)
    return _standing(tx, visit, _join(tx, visit, hold))


def look_again(
    tx: Transaction,
    visit: GatedRequest,
    hold_id: str,
    local_kill: Kill | None = None,
    *,
    awaits_answer: bool = False,
) -> Match | Kill:
    """`awaits_answer` is for a retry that found its own request on the way."""
    hold = records.load(tx, hold_id)
    # Even if it is now denied, it must not be given the answer to another request.
    may_move = visit.verdict.denial is None or hold.state in _GONE_OUT
    if may_move and not awaits_answer and sequence_grants.needs_its_own_hold(visit, hold):
        leave(tx, visit.id, cut_off=False)
        return arrive(tx, visit, local_kill)
    if hold.state not in _GONE_OUT:
        if kill := local_kill or kills.covering(tx, visit.subject):
            return kill
        hold = _reviewed(tx, visit, hold)
        sequence_grants.begin_if_approved(tx, visit)
    if hold.state in (State.REVOKED, State.SUPERSEDED) and visit.verdict.denial is None:
        leave(tx, visit.id, cut_off=False)
        return arrive(tx, visit)
    return _standing(tx, visit, hold)


def collect(tx: Transaction, visit: GatedRequest, hold_id: str) -> bool:
    """Claim a hold for later delivery, with the same checks as for a client. Returns whether."""
    hold = _reviewed(tx, visit, records.load(tx, hold_id))
    if hold.state is not State.APPROVED or kills.covering(tx, visit.subject):
        return False
    if _to_confirm(tx, visit, hold):
        return False
    sending.claim(tx, hold, visit.node, visit.id)
    return True


def switch_to(tx: Transaction, visit: GatedRequest, hold: Hold) -> Match:
    """Give up the visit's place for one on this hold."""
    leave(tx, visit.id, cut_off=False)
    return _standing(tx, visit, _join(tx, visit, hold))


def revoke(tx: Transaction, hold_id: str, cause: str) -> None:
    hold = records.load(tx, hold_id)
    if hold.state is State.APPROVED:
        records.move(tx, hold, State.REVOKED, chain.SYSTEM, cause)


def leave(tx: Transaction, visit_id: str, *, cut_off: bool) -> None:
    """`cut_off` says that the client has no answer, so that its next try counts as a retry."""
    row = tx.row("SELECT hold FROM attendees WHERE id = :id", id=visit_id)
    if row is None:
        return
    tx.execute("DELETE FROM attendees WHERE id = :id", id=visit_id)
    hold = records.load(tx, row["hold"])
    left_at = tx.now if hold.state is State.PENDING else hold.left_at
    # If a client is answered, one that left before it was only an earlier try of the same call.
    records.amend(tx, hold, cut_off_at=tx.now if cut_off else None, left_at=left_at)


def has_a_hold(tx: Transaction, visit: GatedRequest) -> bool:
    """Whether `arrive` might give it anything but a new hold."""
    return matches_by_fingerprint(tx, visit) or ahead.awaiting(tx, visit) is not None


def matches_by_fingerprint(tx: Transaction, visit: GatedRequest) -> bool:
    return bool(_retried(tx, visit) or _standing_holds(tx, visit))


def _retried(tx: Transaction, visit: GatedRequest) -> list[Hold]:
    since = tx.now - RETRY_SECONDS
    return _same_request(tx, visit, _IS_RETRY, key=visit.retry_key, cut_off_since=since)


def _standing_holds(tx: Transaction, visit: GatedRequest) -> list[Hold]:
    return _same_request(
        tx,
        visit,
        "(state IN ('pending', 'approved') OR state = 'rejected' AND changed_at >= :since)",
        since=tx.now - REJECTION_SECONDS,
    )


def _existing(tx: Transaction, visit: GatedRequest, retried: set[str]) -> Hold | None:
    holds = [_reviewed(tx, visit, hold) for hold in _standing_holds(tx, visit)]
    # A hold on which another call is waiting is that call's: two calls need two approvals.
    free = [hold for hold in holds if hold.id in retried or not queries.is_attended(tx, hold)]
    return (
        _first(free, State.APPROVED) or _first(free, State.PENDING) or _first(holds, State.REJECTED)
    )


def _reviewed(tx: Transaction, visit: GatedRequest, hold: Hold) -> Hold:
    """The hold, after today's clock and today's policy have had their say."""
    hold = records.expire_if_overdue(tx, hold)
    verdict = visit.verdict
    if hold.state is State.APPROVED and verdict.may_be_raised:
        verdict = raising.raised(verdict, descriptions.preview_of(tx, hold.id))
    if hold.grant_id:
        return granting.reviewed(tx, hold, replace(visit, verdict=verdict))
    if hold.state is State.APPROVED and _is_stricter(tx, verdict, hold):
        cause = f'The policy became stricter, by rule "{verdict.rule}".'
        return records.move(tx, hold, State.REVOKED, chain.SYSTEM, cause)
    return hold


def _is_stricter(tx: Transaction, verdict: Verdict, hold: Hold) -> bool:
    """Whether today's verdict asks for more than this approved hold was given."""
    if verdict.denial is not None or verdict.tier > hold.tier:
        return True
    if not (verdict.approvers or verdict.min_reading > hold.min_reading):
        return False
    given = quorum.load(tx, hold.id, hold.created_at)
    unasked = set(verdict.approvers) - set(given.requirements)
    return not (given.meets(unasked) and given.has_read(verdict.min_reading))


def _join(tx: Transaction, visit: GatedRequest, hold: Hold) -> Hold:
    tx.insert("attendees", id=visit.id, hold=hold.id, node=visit.node)
    if visit.retry_key:
        values = {"hold": hold.id, "key": visit.retry_key, "now": tx.now}
        tx.execute(
            """DELETE FROM retry_keys WHERE hold = :hold AND key NOT IN
            (SELECT key FROM retry_keys WHERE hold = :hold ORDER BY seen_at DESC LIMIT :kept)""",
            hold=hold.id,
            kept=_RETRY_KEYS_PER_HOLD - 1,
        )
        tx.execute(
            """INSERT INTO retry_keys (hold, key, seen_at) VALUES (:hold, :key, :now)
            ON CONFLICT (hold, key) DO UPDATE SET seen_at = :now""",
            **values,
        )
    # One cut-off client explains one retry.
    return records.amend(tx, hold, cut_off_at=None) if hold.cut_off_at else hold


def _standing(tx: Transaction, visit: GatedRequest, hold: Hold) -> Match:
    is_due = hold.state is State.APPROVED and not hold.later
    to_confirm = _to_confirm(tx, visit, hold) if is_due else None
    claimed = is_due and to_confirm is None
    return Match(
        hold=sending.claim(tx, hold, visit.node, visit.id) if claimed else hold,
        claimed=claimed,
        rejection=queries.decisions(tx, hold)[-1] if hold.state is State.REJECTED else None,
        earlier=records.load(tx, hold.earlier) if hold.earlier else None,
        twin=twins.load(tx, hold.id),
        to_confirm=to_confirm,
    )


def _to_confirm(tx: Transaction, visit: GatedRequest, hold: Hold) -> Preview | None:
    return None if visit.confirmed == hold.digest else descriptions.to_recheck(tx, hold.id)


def _same_request(
    tx: Transaction, visit: GatedRequest, condition: str, **values: object
) -> list[Hold]:
    return records.select(
        tx,
        f"fingerprint = :fingerprint AND {condition} ORDER BY seq DESC",
        fingerprint=visit.fingerprint,
        **values,
    )


def _first(holds: list[Hold], *states: State) -> Hold | None:
    return next((hold for hold in holds if hold.state in states), None)
