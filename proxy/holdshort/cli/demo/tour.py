"""Starts the shop and the proxy, lets the agent work, and checks what reached the shop."""

import asyncio
import signal
import ssl
import tempfile
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path

import aiohttp
import orjson

from holdshort.cli.demo.agent import TASK, Agent, ShopReply, Stopped
from holdshort.cli.demo.approver import Person, Script, advise
from holdshort.cli.demo.proxy import POLL_SECONDS, DemoError, DemoHold, DemoProxy, running
from holdshort.cli.demo.screen import Transcript
from holdshort.cli.demo.shop import Shop, ShopCall


def run(*, auto: bool) -> int:
    """Give the tour, and return the exit code."""
    return asyncio.run(_until_signalled(Transcript(), auto))


async def _until_signalled(screen: Transcript, auto: bool) -> int:
    tour = asyncio.create_task(_start_and_run(screen, auto))
    signals: list[int] = []

    def stop(number: int) -> None:
        if not signals:  # a second Ctrl-C must not cut the clean-up short
            tour.cancel()
        signals.append(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop, number)
    try:
        return await tour
    except asyncio.CancelledError:
        if not signals:
            raise  # the output was closed, and the program is already exiting
        screen.closing("\nStopped. The demo's proxy, shop and files are gone.")
        return 128 + signals[0]
    except DemoError as error:
        screen.failure(str(error))
    except aiohttp.ClientError as error:
        screen.failure(f"Lost touch with the demo's proxy: {error}")
    return 1


async def _start_and_run(screen: Transcript, auto: bool) -> int:
    shop = Shop()
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="holdshort-demo-")))
        with screen.waiting("Starting the shop and the proxy"):
            listening = await stack.enter_async_context(shop.serve(folder))
            proxy = await stack.enter_async_context(running(folder, listening))
        approver = Script(proxy, screen) if auto else Person(proxy, screen, folder)
        return await _Tour(shop, proxy, approver, screen).give()


class _Tour:
    def __init__(
        self, shop: Shop, proxy: DemoProxy, approver: Person | Script, screen: Transcript
    ) -> None:
        self._shop = shop
        self._proxy = proxy
        self._approver = approver
        self._screen = screen
        self._trust = ssl.create_default_context(cafile=proxy.ca_file)
        self._shown: set[str] = set()
        self._writes: list[ShopCall] = []

    async def give(self) -> int:
        await self._screen.opening(self._proxy.url, TASK)
        await self._approver.introduce()
        stopped = None
        try:
            await Agent(self._send, self._screen).work()
        except Stopped as refusal:
            await self._screen.agent("There is no way on from here, so I'll stop.")
            stopped = refusal

        approved, received = Counter(await self._approver.approved()), Counter(self._shop.writes)
        await self._screen.comparison(self._writes, approved, received)
        if approved != received:
            raise DemoError("What the shop received is not what was approved.")
        if stopped:
            raise DemoError(f'The tour ended early: Holdshort answered "{stopped}".')
        self._screen.success("The shop received exactly what was approved.")
        self._screen.closing(
            "To gate your own agent: holdshort run, then holdshort exec -- COMMAND"
        )
        return 0

    async def _send(self, call: ShopCall) -> ShopReply:
        """Make one of the agent's calls, and bring in the approver if it is held."""
        await self._screen.request(call)
        if call.method != "GET":
            self._writes.append(call)
        sending = asyncio.create_task(self._request(call))
        try:
            while hold := await self._next_hold(call, sending):
                advice = advise(hold.call, self._shop)
                await self._screen.held(hold, with_task=bool(advice.task))
                await self._approver.decide(hold, advice)
            reply = await sending
        finally:
            sending.cancel()
            await asyncio.gather(sending, return_exceptions=True)
        if reply.refusal:
            await self._screen.refusal(reply.status, reply.body["message"])
        else:
            await self._screen.answer(reply.status, orjson.dumps(reply.body).decode())
        return reply

    async def _next_hold(self, call: ShopCall, sending: asyncio.Task[ShopReply]) -> DemoHold | None:
        """A hold for this call that has not been shown yet, or None once the call is answered."""
        target = (call.method, call.url)
        with self._screen.waiting("The agent is waiting. Ctrl-C ends the demo."):
            while True:
                await asyncio.wait([sending], timeout=2 * POLL_SECONDS)
                if sending.done():
                    return None
                for hold in await self._proxy.holds(state="pending"):
                    if hold.id not in self._shown and (hold.call.method, hold.call.url) == target:
                        self._shown.add(hold.id)
                        return hold

    async def _request(self, call: ShopCall) -> ShopReply:
        headers = {"Content-Type": "application/json"} if call.body else {}
        no_timeout = aiohttp.ClientTimeout(total=None)
        async with aiohttp.ClientSession(proxy=self._proxy.url, timeout=no_timeout) as session:
            while True:
                async with session.request(
                    call.method, call.url, data=call.body or None, headers=headers, ssl=self._trust
                ) as response:
                    refusal = response.headers.get("Holdshort-Status")
                    # "pending" says that nobody has decided yet, and to send the same again.
                    if refusal != "pending":
                        return ShopReply(response.status, await response.json(), refusal)
