import asyncio
from dataclasses import replace

from holdshort.admin.call import SignedCall
from holdshort.admin.problems import ApiError
from holdshort.admin.views.chart_views import ChartsView
from holdshort.admin.views.vigilance_views import VigilanceQuery, VigilanceView
from holdshort.auth.roles import Right
from holdshort.features.oversight.vigilance import BadSpan, TimeSpan, Vigilance, measure_in_steps
from holdshort.features.oversight.vigilance.span import DAY, USUAL_DAYS

_MOST_AT_ONCE = 8


async def get_vigilance(call: SignedCall, query: VigilanceQuery) -> VigilanceView:
    return await asyncio.to_thread(VigilanceView.of, await _measure(call, query))


async def get_charts(call: SignedCall, query: VigilanceQuery) -> ChartsView:
    return await asyncio.to_thread(ChartsView.of, await _measure(call, query))


async def _measure(call: SignedCall, query: VigilanceQuery) -> Vigilance:
    services, caller = call.services, call.caller
    until = query.until or await services.store.read(lambda tx: tx.now)
    try:
        span = TimeSpan(query.since or until - USUAL_DAYS * DAY, until, query.period)
    except BadSpan as error:
        raise ApiError(422, str(error)) from None
    if len(services.measuring) >= _MOST_AT_ONCE:
        raise ApiError(429, "Too many measurements are under way. Try again shortly.")
    services.measuring.append(span)
    try:
        # Save call counts first, so that a later audit export agrees with this measurement.
        if services.audit_calls:
            await services.audit_calls()
        found = await measure_in_steps(services.store, span, services.policy())
    finally:
        services.measuring.remove(span)
    if not caller.may(Right.READ_AUDIT):
        own = tuple(each for each in found.people if each.person == caller.person)
        found = replace(found, people=own)
    return found
