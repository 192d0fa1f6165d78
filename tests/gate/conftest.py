"""The gate on a real store, with no sockets."""

import asyncio

import pytest

from holdshort.gate.gate import Gate
from tests.support.desk import Desk


class Caller:
    agent, client_port = "agent", None

    def __init__(self):
        self.gone = asyncio.get_running_loop().create_future()


@pytest.fixture
async def desk(tmp_path, store_kind):
    desk = Desk(tmp_path)
    yield desk
    await desk.store.close()


async def released(desk, request, caller):
    await desk.approve(await desk.ask(request))
    passage = await Gate(desk.node).admit(request, caller)
    assert passage.depart()
    return passage
