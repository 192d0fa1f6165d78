from collections.abc import Iterator

from holdshort.admin.call import SignedCall
from holdshort.admin.inputs import KillOrder, Resumption
from holdshort.admin.kill_views import KillResult, KillView, ResumeResult
from holdshort.holds.kills import Scope
from holdshort.holds.switch import KillReport
from holdshort.policy.policy import Policy


async def kill(call: SignedCall, order: KillOrder) -> KillResult:
    scope = Scope(order.level, order.agent, order.host, order.rule)
    switch = call.services.switch
    report = await switch.kill(scope, call.caller.person, order.reason, drill=order.drill)
    return KillResult.of_report(report, list(_warnings(report, call.services.policy())))


async def resume(call: SignedCall, order: Resumption) -> ResumeResult:
    switch = call.services.switch
    lifted = await switch.resume(order.id, call.caller.person, order.reason)
    return ResumeResult(
        lifted=[KillView.of(kill) for kill in lifted],
        kills=[KillView.of(kill) for kill in switch.in_force],
    )


def _warnings(report: KillReport, policy: Policy) -> Iterator[str]:
    rule = report.kill.scope.rule
    if rule is not None and not policy.knows_rule(rule):
        yield f'The policy has no rule "{rule}", so this kill may stop nothing.'
    if not report.recorded:
        yield (
            "The store is down or slow. The kill is in force and will be recorded as soon as "
            "it can be, but a restart before then loses it."
        )
