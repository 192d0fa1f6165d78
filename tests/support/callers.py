"""The gate on a real store, with no sockets."""

import asyncio

from holdshort.core.gate.gate import Gate


class Caller:
    agent, client_port = "agent", None

    def __init__(self):
        self.gone = asyncio.get_running_loop().create_future()


async def released(desk, request, caller):
    await desk.approve(await desk.ask(request))
    permit = await Gate(desk.node).admit(request, caller)
    assert permit.depart()
    return permit
