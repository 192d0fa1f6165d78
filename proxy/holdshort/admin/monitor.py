"""Probes and one node's own metrics, for a node with no admin API. None of it reads the store."""

from aiohttp import web

from holdshort.admin.metrics import Metrics
from holdshort.admin.services import Services
from holdshort.features.fleet.membership import Membership


def create_monitor(services: Services, membership: Membership) -> web.Application:
    metrics = Metrics(services)
    services.feed.subscribe(metrics.notice)

    async def healthz(_: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def readyz(request: web.Request) -> web.Response:
        if not services.is_listening():
            raise web.HTTPServiceUnavailable(text="The proxy is not listening.")
        if not membership.is_in_contact:
            raise web.HTTPServiceUnavailable(text="The store is down, so writes are refused.")
        return await healthz(request)

    async def page(request: web.Request) -> web.Response:
        accept = request.headers.get("Accept", "")
        body, content_type = metrics.render_own(accept, store_up=membership.is_in_contact)
        return web.Response(body=body, headers={"Content-Type": content_type})

    app = web.Application()
    app.add_routes(
        [web.get("/healthz", healthz), web.get("/readyz", readyz), web.get("/metrics", page)]
    )
    return app
