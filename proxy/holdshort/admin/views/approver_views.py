"""Who must approve a hold, and what the caller may do about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from holdshort.admin.views.base import Time, View, moment
from holdshort.auth.roles import Principal, Right
from holdshort.core.holds import decisions, reading_time
from holdshort.core.holds.model import HoldDetails, HoldKind, State
from holdshort.core.kills.kills import Kill
from holdshort.features.asking import answering
from holdshort.features.canaries.canaries import Reveal
from holdshort.features.oversight.caps import CapAllowance
from holdshort.policy.schema.approvers import Requirement


@dataclass(frozen=True, slots=True)
class Viewer:
    caller: Principal
    kills: Sequence[Kill]
    """The kills in force."""
    allowance: CapAllowance | None

    def may_see_figures_of(self, person: str) -> bool:
        return person == self.caller.person or self.caller.may(Right.READ_AUDIT)

    def sees(self, details: HoldDetails) -> HoldDetails:
        """On a revealed canary, hides other people's decisions, which show their leak rates."""
        if details.extra(Reveal) is None:
            return details
        quorum, is_shown = details.quorum, self.may_see_figures_of
        endorsements = tuple(each for each in quorum.endorsements if is_shown(each.person))
        return replace(
            details,
            decisions=tuple(each for each in details.decisions if is_shown(each.person)),
            quorum=replace(quorum, endorsements=endorsements),
        )


class RequirementView(View):
    group: str | None
    """Null if any approver will do."""
    count: int
    """How many different people."""
    approved_by: list[str]
    """Those whose approvals count towards it."""
    escalates_to: str | None
    escalates_at: Time | None
    """From then on, members of `escalates_to` count too."""
    escalated: bool


class ApproversView(RequirementView):
    also: list[RequirementView]
    """Further requirements, when the parts of one request fall under rules with other groups."""

    @classmethod
    def of(cls, details: HoldDetails) -> Self:
        first, *rest = (_fields(details, each) for each in details.quorum.requirements)
        return cls(**first, also=[RequirementView(**each) for each in rest])


def _fields(details: HoldDetails, requirement: Requirement) -> dict[str, Any]:
    hold, quorum = details.hold, details.quorum
    counted, due = quorum.towards(requirement), quorum.escalates_at(requirement)
    # Escalation stops when the requirement is met or the hold ends.
    if not quorum.missing(requirement):
        until = counted[requirement.count - 1].at
    else:
        until = quorum.now if hold.state is State.PENDING else hold.changed_at
    return {
        "group": requirement.group,
        "count": requirement.count,
        "approved_by": [each.person for each in counted],
        "escalates_to": requirement.escalates_to,
        "escalates_at": None if due is None else moment(due),
        "escalated": quorum.has_escalated(requirement, until),
    }


class YouView(View):
    """What the caller may do with the hold now."""

    may_approve: bool
    """Whether they may approve, once `reading_left` is 0."""
    may_reject: bool
    may_revoke: bool
    may_answer: bool
    why_not: str | None
    """Why they may not approve, or answer a question."""
    opened_at: Time | None = None
    """When they first read the hold by its id. Listing it does not count."""
    may_approve_at: Time | None = None
    """When the hold's `min_reading` is over. Null without one, or until they open it."""
    reading_left: float = 0
    """The seconds of `min_reading` that remain, so that a client needs no accurate clock."""
    approvals_left: int | None = None
    """How many approvals they have left under the daily cap. Null if there is no cap."""

    @classmethod
    def of(cls, details: HoldDetails, viewer: Viewer) -> Self:
        caller = viewer.caller
        if not caller.may(Right.DECIDE):
            why = f"The role {caller.role} may not {Right.DECIDE}."
            return cls(
                may_approve=False, may_reject=False, may_revoke=False, may_answer=False, why_not=why
            )
        hold, quorum = details.hold, details.quorum
        bar = decisions.bar_to_approving(hold, quorum, caller, viewer.kills)
        allowance, opened_at = (
            viewer.allowance,
            reading_time.opened_at(details.openings, caller.person),
        )
        bar = bar or (allowance.bar() if allowance else None)
        ready_at = opened_at + hold.min_reading if opened_at and hold.min_reading else None
        left = 0 if bar else reading_time.seconds_left(hold, opened_at, quorum.now)
        unanswerable = answering.bar_to_answering(hold, quorum.now, viewer.kills)
        why_not = unanswerable if hold.kind == HoldKind.QUESTION else bar
        return cls(
            may_approve=bar is None,
            may_answer=unanswerable is None,
            may_reject=decisions.bar_to_deciding(hold, quorum.now) is None,
            may_revoke=decisions.bar_to_revoking(hold, quorum, caller) is None,
            why_not=None if why_not is None else str(why_not),
            opened_at=None if opened_at is None else moment(opened_at),
            may_approve_at=None if bar or ready_at is None else moment(ready_at),
            reading_left=round(left, 3),
            approvals_left=allowance.left if allowance else None,
        )
