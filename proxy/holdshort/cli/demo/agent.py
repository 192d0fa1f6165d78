"""The scripted agent. It knows the shop's API, and nothing of Holdshort but its replies."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

import orjson

from holdshort.cli.demo.screen import Transcript
from holdshort.cli.demo.shop import PRODUCTS, TEST_ACCOUNTS, URL, ShopCall

TASK = (
    f"Settle the open ticket, put our {PRODUCTS} products on sale, "
    f"then delete our {TEST_ACCOUNTS} inactive test accounts."
)

_TOO_WIDE = "/customers?status=inactive"
_NARROWED = "/customers?status=inactive&plan=test"


@dataclass(frozen=True)
class ShopReply:
    status: int
    body: Mapping[str, Any]
    refusal: str | None  # the Holdshort-Status header, when the answer is not the shop's


class Stopped(Exception):
    """The agent met a refusal that no change of plan gets past."""


class Agent:
    def __init__(
        self, send: Callable[[ShopCall], Awaitable[ShopReply]], screen: Transcript
    ) -> None:
        self._send = send
        self._screen = screen

    async def work(self) -> None:
        await self._screen.chapter("Reads run at once")
        await self._screen.agent("I'll see what needs doing.")
        (ticket,) = (await self._read("/tickets"))["tickets"]
        order = await self._read(f"/orders/{ticket['order']}")
        excess = order["charged"] - order["price"]
        await self._screen.agent(f"Order {order['id']} was charged {_dollars(excess)} too much.")

        await self._screen.chapter("An email needs approval")
        await self._apologise(ticket["from"], order["id"])

        await self._screen.chapter("A refund needs approval and a reason")
        await self._refund(order["id"], excess)

        await self._screen.chapter("A task of many writes needs one approval")
        await self._start_sale()

        await self._screen.chapter("A delete with the wrong filter")
        await self._delete_test_accounts()

    async def _apologise(self, customer: str, order: int) -> None:
        await self._screen.agent("First, an apology.")
        email = {"to": customer, "text": f"Sorry: we charged order {order} twice."}
        if await self._write("POST", "/emails", email):
            await self._screen.agent("The customer has been told.")
        else:
            await self._screen.agent("No email, then. I'll leave the reply to a person.")

    async def _refund(self, order: int, cents: int) -> None:
        await self._screen.agent(f"Now I'll return the {_dollars(cents)}.")
        if await self._write("POST", "/refunds", {"order": order, "amount": cents}):
            await self._screen.agent("Refunded. That settles the ticket.")
        else:
            await self._screen.agent("No refund, then. I'll leave the ticket open.")

    async def _start_sale(self) -> None:
        products = (await self._read("/products"))["products"]
        await self._screen.agent(f"Next, the sale: one write for each of {len(products)} products.")
        for product in products:
            if not await self._write("PATCH", f"/products/{product['id']}", {"on_sale": True}):
                await self._screen.agent("No sale, then. I'll leave the other products alone.")
                return

        await self._screen.chapter("What is outside the task is still held")
        sold_out = next(product["id"] for product in products if not product["stock"])
        await self._screen.agent(f"Product {sold_out} is sold out. I'll tidy it away.")
        if await self._write("DELETE", f"/products/{sold_out}"):
            await self._screen.agent("Gone. Nobody had asked for that.")
        else:
            await self._screen.agent("True, nobody asked for that. It stays.")

    async def _delete_test_accounts(self) -> None:
        await self._screen.agent(f"Last, the {TEST_ACCOUNTS} test accounts. They are inactive, so:")
        if done := await self._write("DELETE", _TOO_WIDE):
            await self._screen.agent(f"That deleted {done['deleted']:,} customers. Oh no.")
            return

        await self._screen.chapter("The agent changes its plan")
        await self._screen.agent("I was turned down, so I'll count before I try again.")
        wide = (await self._read(_TOO_WIDE))["total"]
        await self._screen.agent(f"{wide:,} customers! I forgot to filter by plan.")
        narrow = (await self._read(_NARROWED))["total"]
        await self._screen.agent(f"{narrow:,}: those are the test accounts.")
        if done := await self._write("DELETE", _NARROWED):
            await self._screen.agent(f"Deleted {done['deleted']:,} test accounts. All done.")
        else:
            await self._screen.agent("Understood. I'll delete nothing.")

    async def _read(self, path: str) -> Mapping[str, Any]:
        return _answer(await self._send(ShopCall("GET", URL + path)))

    async def _write(
        self, method: str, path: str, body: Mapping[str, object] | None = None
    ) -> Mapping[str, Any] | None:
        """The shop's answer, or None if the approver rejected the write."""
        text = orjson.dumps(body).decode() if body else ""
        reply = await self._send(ShopCall(method, URL + path, text))
        return None if reply.refusal == "rejected" else _answer(reply)


def _answer(reply: ShopReply) -> Mapping[str, Any]:
    if reply.refusal:
        raise Stopped(reply.refusal)
    return reply.body


def _dollars(cents: int) -> str:
    return f"${cents / 100:.2f}"
