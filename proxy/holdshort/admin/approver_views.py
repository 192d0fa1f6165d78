"""Who must approve a hold, and what the caller may do about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from holdshort.access.roles import Caller, Right
from holdshort.admin.view import Time, View, moment
from holdshort.holds import answering, decisions
from holdshort.holds.kills import Kill
from holdshort.holds.model import Dossier, HoldKind, State
from holdshort.policy.approvers import Requirement


@dataclass(frozen=True, slots=True)
class Viewer:
    caller: Caller
    kills: Sequence[Kill]
    """Those in force."""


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
    def of(cls, dossier: Dossier) -> Self:
        first, *rest = (_fields(dossier, each) for each in dossier.quorum.requirements)
        return cls(**first, also=[RequirementView(**each) for each in rest])


def _fields(dossier: Dossier, requirement: Requirement) -> dict[str, Any]:
    hold, quorum = dossier.hold, dossier.quorum
    counted, due = quorum.towards(requirement), quorum.escalates_at(requirement)
    # Nothing escalates once it has been met, or once the hold has ended.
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
    may_reject: bool
    may_revoke: bool
    may_answer: bool
    why_not: str | None
    """Why they may not approve, or answer a question."""

    @classmethod
    def of(cls, dossier: Dossier, viewer: Viewer) -> Self:
        caller = viewer.caller
        if not caller.may(Right.DECIDE):
            why = f"The role {caller.role} may not {Right.DECIDE}."
            return cls(
                may_approve=False, may_reject=False, may_revoke=False, may_answer=False, why_not=why
            )
        hold, quorum = dossier.hold, dossier.quorum
        bar = decisions.bar_to_approving(hold, quorum, caller, viewer.kills)
        unanswerable = answering.bar_to_answering(hold, quorum.now, viewer.kills)
        why_not = unanswerable if hold.kind == HoldKind.QUESTION else bar
        return cls(
            may_approve=bar is None,
            may_answer=unanswerable is None,
            may_reject=decisions.bar_to_deciding(hold, quorum.now) is None,
            may_revoke=decisions.bar_to_revoking(hold, quorum, caller) is None,
            why_not=None if why_not is None else str(why_not),
        )
