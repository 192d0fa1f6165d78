"""Recovery that had to wait for the store, and so runs beside the new process's own work."""

from holdshort.core.holds import upkeep
from tests.support.callers import Caller, released
from tests.support.desk import order


async def test_recovery_leaves_alone_what_its_own_node_is_sending(desk):
    permit = await released(desk, order(), Caller())

    await desk.write(upkeep.recover, node=desk.node.id)
    await permit.answer(200, "OK", ())
    await desk.write(upkeep.recover, node=desk.node.id)
    await permit.finish()

    types = [event["type"] for event in await desk.events()]
    assert types[-3:] == ["hold.sending", "hold.sent", "answer.kept"]
