"""HTTP/2 can reset a stream and open its retry in one packet, and so in one turn of the loop."""

import asyncio

from holdshort.core.gate.gate import Gate
from holdshort.core.holds import records
from tests.support.callers import Caller, released
from tests.support.desk import order


def cut_off_and_retry(gate, caller):
    caller.gone.set_result(None)
    return asyncio.create_task(gate.admit(order(), Caller()))


async def test_a_retry_of_a_send_gets_its_answer_and_opens_no_hold(desk):
    caller = Caller()
    permit = await released(desk, order(), caller)

    retry = cut_off_and_retry(Gate(desk.node, wait=0), caller)
    await asyncio.sleep(0)
    await asyncio.gather(permit.answer(201, "Created", ()), permit.finish())

    assert (await retry).status == 201
    assert len(await desk.write(records.select, "true")) == 1


async def test_a_retry_of_a_waiting_request_takes_its_place(desk):
    caller, gate = Caller(), Gate(desk.node)
    first = asyncio.create_task(gate.admit(order(), caller))
    for _ in range(5):  # each lets a write of the first through, until it only waits
        await desk.write(records.select, "true")

    retry = cut_off_and_retry(Gate(desk.node, wait=0), caller)

    assert (await retry).hold == (await first).hold
