"""What the gate says, and keeps, when the store fails under a visit."""

import gc
import weakref

from holdshort.core.gate.gate import Gate
from holdshort.core.gate.refusal import Status
from holdshort.store.interface import StoreError
from tests.support.callers import Caller, released
from tests.support.desk import order


async def broken(*_, **__):
    raise StoreError("The store failed.")


async def test_a_retry_whose_kept_answer_cannot_be_read_hears_that_it_was_sent(desk, monkeypatch):
    permit = await released(desk, order(key="k"), Caller())
    await permit.answer(201, "Created", ())
    await permit.finish()
    monkeypatch.setattr(desk.store, "read", broken)

    refusal = await Gate(desk.node).admit(order(key="k"), Caller())

    assert refusal.status is Status.SENT
    assert "201" in refusal.message


async def test_what_is_owed_for_a_refused_write_does_not_keep_its_request(desk, monkeypatch):
    monkeypatch.setattr(desk.store, "write", broken)
    caller = Caller()
    assert (await Gate(desk.node).admit(order(), caller)).status is Status.ERROR

    caller = weakref.ref(caller)
    gc.collect()

    assert desk.node.backlog
    assert caller() is None


async def test_what_is_owed_for_a_send_does_not_keep_its_request(desk, monkeypatch):
    caller = Caller()
    permit = await released(desk, order(), caller)
    monkeypatch.setattr(desk.store, "write", broken)
    await permit.fail("The origin hung up.")

    caller, permit = weakref.ref(caller), None
    gc.collect()

    assert desk.node.backlog
    assert caller() is None
