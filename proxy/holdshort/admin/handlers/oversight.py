"""Checks on the approvers: vigilance figures, the audit log and canaries."""

import asyncio
from dataclasses import replace
from functools import partial

from holdshort.admin.call import SignedCall
from holdshort.admin.inputs import AuditQuery
from holdshort.admin.problems import ApiError
from holdshort.admin.views.hold_parts import Planted
from holdshort.admin.views.hold_views import AuditPage
from holdshort.admin.views.vigilance_views import ChartsView, VigilanceQuery, VigilanceView
from holdshort.audit import chain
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


async def list_events(call: SignedCall, query: AuditQuery) -> AuditPage:
    found = await call.services.store.read(
        partial(chain.events, after=query.cursor or 0, limit=query.limit + 1, hold=query.hold)
    )
    events = found[: query.limit]
    return AuditPage(events=events, next=str(events[-1]["seq"]) if found[query.limit :] else None)


async def plant(call: SignedCall) -> Planted:
    if call.services.plant_canary is None:
        raise ApiError(409, "This process plants no canaries.")
    return Planted(id=await call.services.plant_canary(call.caller.person))
