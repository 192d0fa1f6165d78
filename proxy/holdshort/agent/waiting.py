"""`GET /v1/waiting`: which of an agent's connections are waiting on a hold."""

import asyncio
from contextlib import suppress

from holdshort.agent.call import AgentCall, AgentProblem, json_response
from holdshort.core.gate.agent_options import seconds
from holdshort.core.gate.waiting_room import WaitingRoom
from holdshort.request.http import Response


async def waiting_clients(room: WaitingRoom, call: AgentCall) -> Response:
    """`GET /v1/waiting`: the agent's held connections after cursor `after`. `wait` long-polls."""
    patience = seconds(call.parameter("wait") or "0", "wait")
    try:
        after = int(call.parameter("after") or "0")
    except ValueError:
        raise AgentProblem("`after` takes the `cursor` of an earlier answer.", 400) from None
    bell = asyncio.Event()

    def ring(_: object) -> None:
        bell.set()

    call.gone.add_done_callback(ring)
    try:
        with room.watching(call.agent, bell), suppress(TimeoutError):
            async with asyncio.timeout(patience):
                while not (room.clients(call.agent, after) or room.is_closing or call.gone.done()):
                    await bell.wait()
                    bell.clear()
    finally:
        call.gone.remove_done_callback(ring)
    return json_response({"waiting": room.clients(call.agent, after)})
