"""The grant that covers the rest of a sequence, once a person's approval has begun it.

Most begin with the origin's answer to the start. One with `same` has many starts, such as the
layers of an image, which may come at once or in another order on a rerun. It begins with the
approval of any of them, and until then the others wait on that one's hold.
"""

from holdshort.core.holds import descriptions, queries, records
from holdshort.core.holds.model import REJECTION_SECONDS, GatedRequest, Hold, SequenceStep, State
from holdshort.core.kills import kills
from holdshort.features.grants import grants
from holdshort.features.grants.grants import Grant, GrantFilter, GrantKind, GrantTerms
from holdshort.store.interface import Transaction

_UNAPPROVED = (State.PENDING, State.REJECTED, State.EXPIRED, State.WITHDRAWN)


def begin_if_approved(tx: Transaction, visit: GatedRequest) -> None:
    if visit.step and visit.step.is_one_of_many_starts:
        for hold in _starts(tx, visit, "state = 'approved' AND expires_at > :now", now=tx.now):
            _begin(tx, visit.step, hold, visit.step.keys)


def start_to_wait_on(tx: Transaction, visit: GatedRequest) -> Hold | None:
    """The hold of another start of the same sequence, whose decision is this one's too."""
    # A hold for later delivery sends one stored request, and no client waits on it.
    if not (visit.step and visit.step.is_one_of_many_starts) or visit.parcel:
        return None
    found = _starts(
        tx,
        visit,
        """(state = 'pending' AND expires_at > :now AND NOT later
        OR state = 'rejected' AND changed_at >= :since)""",
        now=tx.now,
        since=tx.now - REJECTION_SECONDS,
    )
    return next(iter(found), None)


def needs_its_own_hold(visit: GatedRequest, hold: Hold) -> bool:
    """Whether it has waited on a hold whose one send is another request's."""
    if not (visit.step and visit.step.is_one_of_many_starts) or hold.grant_id:
        return False
    is_its_own = hold.state is State.APPROVED and hold.fingerprint == visit.fingerprint
    return hold.later or not (is_its_own or hold.state in _UNAPPROVED)


def learn(tx: Transaction, step: SequenceStep, hold_id: str, keys: frozenset[str]) -> None:
    """The origin's answer to `step` says what may follow. It may be run twice, or late."""
    hold = records.load(tx, hold_id)
    if not step.keys:
        _begin(tx, step, hold, keys)
    for grant in _with_keys_of(tx, hold.agent, step):
        grants.set_key(tx, grant.id, _joined(_keys(grant) | keys))


def end(tx: Transaction, step: SequenceStep, hold_id: str) -> None:
    for grant in _with_keys_of(tx, records.load(tx, hold_id).agent, step):
        grants.close(tx, grant.id, f"The sequence ended with hold {hold_id}.")


def covering(tx: Transaction, visit: GatedRequest) -> list[Grant]:
    if (step := visit.step) is None or step.needs_a_person:
        return []
    return [
        grant
        for grant in _with_keys_of(tx, visit.agent, step)
        if grant.host in (None, visit.host) and grant.bytes_used + step.size <= (grant.bytes or 0)
    ]


def _begin(tx: Transaction, step: SequenceStep, hold: Hold, keys: frozenset[str]) -> None:
    sequence, shown = step.sequence, descriptions.load(tx, hold.id, excerpt=0)
    approvals = [each for each in queries.decisions(tx, hold) if each.verdict == "approve"]
    # The pack may have changed since, and only what the approver was told is granted.
    if not (sequence and approvals and shown and sequence.notice in shown.notes):
        return
    last = approvals[-1]
    if kills.first_covering(kills.since(tx, last.decided_at), hold.subject):
        return
    if grants.page(tx, GrantFilter(hold=hold.id), limit=1)[0]:
        return
    terms = GrantTerms(
        kind=GrantKind.SEQUENCE,
        agent=hold.agent,
        rule=hold.rule,
        host=None if sequence.follow == "git-lfs" else hold.host,
        hold=hold.id,
        key=_joined(keys),
        person=last.person,
        reason=last.reason,
        count=sequence.count,
        bytes=sequence.bytes,
        expires_at=hold.changed_at + sequence.within,
    )
    grants.add(tx, terms)


def _starts(tx: Transaction, visit: GatedRequest, condition: str, **values: object) -> list[Hold]:
    """The starts of one sequence share their route."""
    return records.select(
        tx,
        f"""{condition} AND grant_id IS NULL AND agent = :agent
        AND id IN (SELECT hold FROM twins WHERE route = :route) ORDER BY seq DESC""",
        agent=visit.agent,
        route=visit.route,
        **values,
    )


def _with_keys_of(tx: Transaction, agent: str, step: SequenceStep) -> list[Grant]:
    if not step.keys:
        return []
    return [
        each for each in grants.active(tx, GrantKind.SEQUENCE, agent) if step.keys <= _keys(each)
    ]


def _keys(grant: Grant) -> frozenset[str]:
    return frozenset((grant.key or "").split())


def _joined(keys: frozenset[str]) -> str:
    return " ".join(sorted(keys))
