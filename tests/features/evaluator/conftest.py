"""The evaluator at work over a real store, with a mock model on a real socket."""

import asyncio
import json
import ssl
from contextlib import suppress
from functools import partial

import pytest

from holdshort.audit.feed import Feed
from holdshort.core.holds import queries
from holdshort.features.evaluator.opinion import Cause, evaluation_of
from holdshort.features.evaluator.service import Evaluations
from tests.support import model
from tests.support.desk import Desk
from tests.support.origin import Origin
from tests.support.waiting import PATIENCE


class Panel(Desk):
    def __init__(self, folder, origin):
        super().__init__(folder)
        self.origin = origin
        (folder / "key").write_text(model.KEY)
        self.configure()
        self.says(model.rating())

    def configure(self, rules=(), **settings):
        evaluator = model.settings(self.origin, key={"file": "key"}, **settings)
        self.use_policy(json.dumps({"evaluator": evaluator, "rules": rules}))

    def says(self, content, **options):
        self.origin.answer(model.ROUTE, model.completion(content, **options))

    def start(self):
        self.service = Evaluations(self.store, lambda: self.policy, ssl.create_default_context)
        feed = Feed(self.store, after=0)
        feed.subscribe(self.service.notice)
        self._tasks = [asyncio.create_task(job) for job in (feed.run(), self.service.run())]

    async def stop(self):
        for task in self._tasks:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not condition():  # noqa: ASYNC110, as the origin has a thread of its own
                await asyncio.sleep(0.005)

    async def asked(self, times):
        await self.until(lambda: sum(each.complete for each in self.origin.requests) >= times)

    async def details(self, hold):
        return await self.store.read(partial(queries.get, hold_id=hold.id))

    async def settled(self, hold):
        async with asyncio.timeout(PATIENCE):
            while True:
                details = await self.details(hold)
                if getattr(evaluation_of(details), "cause", None) is not Cause.AWAITED:
                    return details
                await asyncio.sleep(0.005)

    async def evaluated(self, request=None):
        return await self.settled(await self.ask(request))


@pytest.fixture(scope="module")
def endpoint():
    with Origin() as origin:
        yield origin


@pytest.fixture
async def panel(store_kind, tmp_path, endpoint):
    endpoint.reset()
    panel = Panel(tmp_path, endpoint)
    panel.start()
    yield panel
    await panel.stop()
    await panel.store.close()
