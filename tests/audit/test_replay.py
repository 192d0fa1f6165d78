"""The store's guards, and how replay shows what was done round them."""

import sqlite3

import psycopg
import pytest

from holdshort.audit import chain
from holdshort.audit.verify import Verifier
from holdshort.core.holds import decisions
from holdshort.features.oversight import audit_replay
from tests.support import stores
from tests.support.desk import order, person
from tests.support.history import History
from tests.support.tampering import rehashed, rewrite, unguarded

FIRST, SECOND = person("approver-1"), person("approver-2")


@pytest.fixture
async def holds(desk, monkeypatch):
    monkeypatch.setattr(audit_replay, "_PAGE", 2)
    desk.use_policy("rules: [{name: orders, approvers: {count: 2}}]")
    names = ("sending", "rejected", "taken back")
    sending, rejected, taken_back = [await desk.ask(order(name.encode())) for name in names]
    for who in (FIRST, SECOND):
        await desk.approve(sending, who)
    await desk.ask(order(b"sending"))
    await desk.reject(rejected)
    await desk.approve(taken_back, FIRST)
    await desk.decide(decisions.revoke, taken_back.id, FIRST)
    return [sending.id, rejected.id, taken_back.id]


async def faults(desk):
    run = audit_replay.AuditReplay(desk.store, Verifier())
    return [(each.hold, each.fault) async for each in run.discrepancies()]


@pytest.mark.parametrize(
    "sql",
    [
        *(f"UPDATE {t} SET seq = seq" for t in ("audit", "audit_details", "decisions", "chain")),
        *(f"DELETE FROM {t}" for t in ("audit", "decisions", "chain")),
        *(
            f"INSERT OR REPLACE INTO {t} SELECT * FROM {t}"
            for t in ("audit", "audit_details", "decisions", "chain")
        ),
        "INSERT INTO audit SELECT * FROM audit WHERE TRUE ON CONFLICT DO UPDATE SET actor = 'x'",
    ],
)
async def test_the_store_refuses_to_change_the_record(desk, holds, sql, store_kind):
    if store_kind == "postgresql" and sql.startswith("INSERT"):
        pytest.skip("SQLite only: it is in SQLite's own syntax")
    with (
        pytest.raises((sqlite3.IntegrityError, psycopg.IntegrityError), match="append-only"),
        stores.connected(desk.folder) as db,
    ):
        db.execute(sql)


async def test_an_untouched_store_agrees_even_while_it_is_written_to(desk, holds, monkeypatch):
    read, late = desk.store.read, [b"a", b"b", b"c"]

    async def read_then_write(work):
        found = await read(work)
        if late:
            await desk.reject(await desk.ask(order(late.pop())))
        return found

    monkeypatch.setattr(desk.store, "read", read_then_write)

    assert await faults(desk) == []
    assert not late


@pytest.mark.parametrize(
    ("sql", "which", "words"),
    [
        ("UPDATE holds SET state = 'approved' WHERE seq = 2", 1, '"rejected" in the log, but "app'),
        ("UPDATE holds SET digest = 'other' WHERE seq = 3", 2, "digest:"),
        ("UPDATE holds SET tier = 0 WHERE seq = 1", 0, "tier: 1 in the log, but 0"),
        ("DELETE FROM holds WHERE seq = 2", 1, "but not in the store"),
        ("UPDATE decisions SET person = 'other' WHERE seq = 1", 0, "decisions:"),
        ("UPDATE decisions SET reading_ms = 60000 WHERE seq = 1", 0, "decisions:"),
        ("DELETE FROM decisions WHERE verdict = 'revoke'", 2, "endorsers: [] in the log"),
    ],
)
async def test_a_change_to_the_store_alone_names_its_hold(desk, holds, sql, which, words):
    with unguarded(desk.folder) as db:
        db.execute(sql)

    ((hold, fault),) = await faults(desk)

    assert hold == holds[which]
    assert words in fault


async def test_a_hold_with_no_events_is_found(desk, holds):
    with unguarded(desk.folder) as db:
        db.execute("DELETE FROM audit_details")
    rewrite(desk.folder, lambda events: rehashed(e for e in events if e["hold"] != holds[1]))

    assert await faults(desk) == [(holds[1], "it is in the store, but has no events")]


async def test_a_send_with_no_approval_before_it_is_found(desk, holds):
    rewrite(desk.folder, lambda events: rehashed(e for e in events if e.get("to") != "approved"))

    assert (holds[0], "event 5 is hold.sending, but it was pending") in await faults(desk)


@pytest.fixture
async def leaked(desk):
    """A real hold, and a canary. Both were approved."""

    def story(tx):
        past = History(tx)
        real = past.hold()
        canary = past.canary(real)
        for hold in (real, canary):
            past.decide(hold, "approver-1")
        return real.id, canary.id

    holds = await desk.write(story)
    assert await faults(desk) == []
    return holds


@pytest.mark.parametrize("sql", ["UPDATE canaries SET outcome = 'caught'", "DELETE FROM canaries"])
async def test_a_leak_that_was_hidden_from_the_figures_is_found(desk, leaked, sql):
    with unguarded(desk.folder) as db:
        db.execute(sql)

    ((hold, fault),) = await faults(desk)

    assert hold == leaked[1]
    assert fault.startswith('canary: "leaked" in the log')


async def test_a_real_hold_that_is_called_a_canary_afterwards_is_found(desk, leaked):
    facts = {"hold": leaked[0], "fault": "amount", "outcome": "undecided", "salt": "00"}
    await desk.write(chain.append, "canary.revealed", chain.SYSTEM, **facts)

    ((hold, fault),) = await faults(desk)

    assert hold == leaked[0]
    assert "did not open as one" in fault
