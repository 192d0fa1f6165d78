from functools import partial

from holdshort.admin.call import SignedCall
from holdshort.admin.inputs import AuditQuery
from holdshort.admin.views.hold_views import AuditPage
from holdshort.audit import chain


async def list_events(call: SignedCall, query: AuditQuery) -> AuditPage:
    found = await call.services.store.read(
        partial(chain.events, after=query.cursor or 0, limit=query.limit + 1, hold=query.hold)
    )
    events = found[: query.limit]
    return AuditPage(events=events, next=str(events[-1]["seq"]) if found[query.limit :] else None)
