"""Status, the list of nodes, probes and metrics."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from aiohttp import web

from holdshort.admin import kill_scopes
from holdshort.admin.call import AdminCall, SignedCall
from holdshort.admin.problems import ApiError
from holdshort.admin.services import Services, read_health, takes_a_write
from holdshort.admin.views.hold_views import CallerView, Health, OpenHolds, Status
from holdshort.admin.views.kill_views import KillView, NodeList, NodeView
from holdshort.base.version import version
from holdshort.core.holds.model import State
from holdshort.core.holds.queries import OpenHoldCounts
from holdshort.core.kills.kills import Kill
from holdshort.features.fleet import nodes
from holdshort.store.interface import StoreError


async def status(call: SignedCall) -> Status:
    services, caller = call.services, call.caller
    found = await read_health(services)
    store_up = found.store_up and await takes_a_write(services.store)
    listening = services.is_listening()
    unrecorded = services.switch.unrecorded
    # On a node with no proxy, a kill stops nothing until the store has it.
    queued = [] if services.has_proxy else unrecorded
    in_force = [kill for kill in services.switch.in_force if kill not in queued]
    return Status(
        version=version(),
        ready=listening and store_up,
        listening=listening,
        store_up=store_up,
        policy_version=services.policy().version,
        policy_error=services.policy_error(),
        shadow=services.shadow,
        kills=[KillView.of(kill) for kill in in_force],
        unmatched_kills=await _unmatched(services, in_force) if found.open_holds else [],
        unrecorded_kills=[kill.id for kill in in_force if kill in unrecorded],
        unconfirmed_kills=dict(found.unconfirmed_kills),
        queued_kills=[KillView.of(kill) for kill in queued],
        in_fleet=services.store.is_shared,
        nodes=[NodeView.of(each) for each in found.nodes] if found.open_holds else None,
        holds=_open_holds(found.open_holds) if found.open_holds else None,
        caller=CallerView(
            person=caller.person,
            role=caller.role,
            roles=list(caller.roles),
            groups=list(caller.groups),
        ),
    )


async def list_nodes(call: SignedCall) -> NodeList:
    members = await call.services.store.read(nodes.listed) or call.services.alone()
    return NodeList(nodes=[NodeView.of(each) for each in members])


async def healthz(call: AdminCall) -> Health:
    return Health(status="ok")


async def readyz(call: AdminCall) -> Health:
    if not call.services.is_listening():
        raise ApiError(503, "The proxy is not listening.")
    if not (await read_health(call.services)).store_up:
        raise ApiError(503, "The store is down, so writes are refused.")
    return Health(status="ok")


async def metrics(call: AdminCall) -> web.Response:
    page, content_type = await call.metrics.render(call.request.headers.get("Accept", ""))
    return web.Response(body=page, headers={"Content-Type": content_type})


async def _unmatched(services: Services, kills: Iterable[Kill]) -> list[str]:
    """Ids of kills whose agent or rule is unknown. Hosts are skipped: reads are not recorded."""
    with suppress(StoreError, TimeoutError):
        return [
            kill.id
            for kill in kills
            if await kill_scopes.unmatched(services, replace(kill.scope, host=None))
        ]
    return []


def _open_holds(open_holds: OpenHoldCounts) -> OpenHolds:
    return OpenHolds(
        pending=open_holds.open[State.PENDING],
        approved=open_holds.open[State.APPROVED],
        sending=open_holds.open[State.SENDING],
        oldest_pending_seconds=round(open_holds.oldest_pending_seconds, 3),
    )
