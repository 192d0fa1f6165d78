"""Giving, listing and revoking grants."""

from functools import partial

from holdshort.admin.call import SignedCall
from holdshort.admin.inputs import GrantOrder, GrantQuery, Revocation
from holdshort.admin.problems import ApiError
from holdshort.admin.views.grant_views import GrantList, GrantView
from holdshort.features.canaries.canaries import Reveal
from holdshort.features.grants import grants, standing


async def create(call: SignedCall, order: GrantOrder) -> GrantView:
    work = partial(
        standing.give,
        who=call.caller,
        policy=call.services.policy(),
        **dict(order),
        local_kills=call.services.switch.in_force,
    )
    given = await call.services.store.write(work)
    if isinstance(given, Reveal):
        raise ApiError(409, f"{given.message} No grant was given.")
    return GrantView.of(given)


async def list_grants(call: SignedCall, query: GrantQuery) -> GrantList:
    wanted = grants.GrantFilter(query.state, query.kind, query.agent, query.hold)
    found, cursor = await call.services.store.read(
        partial(grants.page, wanted=wanted, limit=query.limit, cursor=query.cursor)
    )
    return GrantList(
        grants=[GrantView.of(grant) for grant in found],
        next=None if cursor is None else str(cursor),
    )


async def get_grant(call: SignedCall) -> GrantView:
    return GrantView.of(await call.services.store.read(partial(grants.load, grant_id=call.id)))


async def revoke(call: SignedCall, order: Revocation) -> GrantView:
    work = partial(grants.revoke, grant_id=call.id, actor=call.caller.person, reason=order.reason)
    return GrantView.of(await call.services.store.write(work))
