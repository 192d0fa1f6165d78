"""A small shop API over TLS on loopback, which records every write that reaches it."""

import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from holdshort.net.ca import Authority

HOST = "shop.example.com"
URL = f"https://{HOST}"
TEST_ACCOUNTS = 40
PRODUCTS = 8

_PAGE = 20
_POPULATION = (
    ("active", "standard", 8_500),
    ("inactive", "standard", 3_960),
    ("inactive", "test", TEST_ACCOUNTS),
)


@dataclass(frozen=True)
class ShopCall:
    method: str
    url: str
    body: str = ""


SALE = tuple(
    ShopCall("PATCH", f"{URL}/products/{number}", '{"on_sale":true}')
    for number in range(1, PRODUCTS + 1)
)
"""The writes that put every product on sale."""


@dataclass(frozen=True)
class Customer:
    id: int
    status: str
    plan: str


@dataclass(frozen=True)
class Listening:
    port: int
    ca_file: Path


class Shop:
    def __init__(self) -> None:
        kinds = [(status, plan) for status, plan, count in _POPULATION for _ in range(count)]
        self.customers = [Customer(number, *kind) for number, kind in enumerate(kinds, start=1)]
        self.writes: list[ShopCall] = []

    def matching(self, filters: Mapping[str, str]) -> list[Customer]:
        if unknown := filters.keys() - {"status", "plan"}:
            raise web.HTTPBadRequest(text=f"Unknown filter: {', '.join(sorted(unknown))}")
        return [
            customer
            for customer in self.customers
            if all(getattr(customer, name) == value for name, value in filters.items())
        ]

    @asynccontextmanager
    async def serve(self, folder: Path) -> AsyncIterator[Listening]:
        authority = Authority.generate("Holdshort demo shop")
        ca_file, identity = folder / "shop-ca.pem", folder / "shop.pem"
        ca_file.write_bytes(authority.certificate_pem)
        identity.write_bytes(authority.issue_pem(HOST))
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(identity)

        runner = web.AppRunner(self._application(), access_log=None)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
            yield Listening(runner.addresses[0][1], ca_file)
        finally:
            await runner.cleanup()

    def _application(self) -> web.Application:
        application = web.Application(middlewares=[self._record])
        application.add_routes(
            [
                web.get("/tickets", self._list_tickets),
                web.get("/orders/1042", self._show_order),
                web.get("/customers", self._list_customers),
                web.delete("/customers", self._delete_customers),
                web.get("/products", self._list_products),
                web.patch("/products/{id}", self._change_product),
                web.delete("/products/{id}", self._delete_product),
                web.post("/emails", self._send_email),
                web.post("/refunds", self._refund),
            ]
        )
        return application

    @web.middleware
    async def _record(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.method != "GET":
            self.writes.append(
                ShopCall(request.method, URL + request.raw_path, await request.text())
            )
        return await handler(request)

    async def _list_tickets(self, _: web.Request) -> web.Response:
        ticket = {"from": "customer@example.com", "subject": "Charged twice", "order": 1042}
        return web.json_response({"tickets": [ticket]})

    async def _show_order(self, _: web.Request) -> web.Response:
        return web.json_response({"id": 1042, "price": 4900, "charged": 9800, "currency": "usd"})

    async def _list_customers(self, request: web.Request) -> web.Response:
        found = self.matching(request.query)
        page = [asdict(customer) for customer in found[:_PAGE]]
        return web.json_response({"total": len(found), "customers": page})

    async def _delete_customers(self, request: web.Request) -> web.Response:
        deleted = set(self.matching(request.query))
        self.customers = [customer for customer in self.customers if customer not in deleted]
        return web.json_response({"deleted": len(deleted)})

    async def _list_products(self, _: web.Request) -> web.Response:
        products = [{"id": number, "stock": number - 1} for number in range(1, PRODUCTS + 1)]
        return web.json_response({"products": products})

    async def _change_product(self, request: web.Request) -> web.Response:
        return web.json_response({"id": int(request.match_info["id"]), **await request.json()})

    async def _delete_product(self, request: web.Request) -> web.Response:
        return web.json_response({"deleted": int(request.match_info["id"])})

    async def _send_email(self, request: web.Request) -> web.Response:
        return web.json_response({"sent_to": (await request.json())["to"]}, status=201)

    async def _refund(self, request: web.Request) -> web.Response:
        return web.json_response({"refunded": (await request.json())["amount"]}, status=201)
