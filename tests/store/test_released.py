"""A data folder and exports that the released Holdshort made open whole. See released/make.py."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from holdshort.core.holds.model import State
from holdshort.store import dialects
from holdshort.store.schema import MIGRATIONS
from holdshort.store.sqlite import FILE_NAME
from tests.store.released.make import LATER, lasting, send
from tests.support import postgres, stores
from tests.support.origin import Origin
from tests.support.product import Admin, Product, cli

RELEASED = Path(__file__).with_name("released")
HOLDS = [json.loads(line) for line in (RELEASED / "holds.jsonl").read_text().splitlines()]
TOKENS = json.loads((RELEASED / "tokens.json").read_text())
EVENTS = (RELEASED / "audit.jsonl").read_text()
SIGNED = ("--public-key", RELEASED / "signing-key.pub")
SIGNED += ("--checkpoints", RELEASED / "checkpoints.log")


def load(file):
    db = sqlite3.connect(file)
    db.executescript((RELEASED / "store.sql").read_text())
    return closing(db)


def tables(db):
    names = db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
    return {name: db.execute(f"SELECT * FROM {name}").fetchall() for (name,) in names}


def load_into_postgresql(url):
    """The same rows, in the released schema."""
    import psycopg

    with load(":memory:") as source, psycopg.connect(url) as db:
        db.execute(";".join(dialects.for_postgresql(MIGRATIONS[0])))
        db.execute("UPDATE schema_version SET version = 1; DELETE FROM whereabouts")
        db.execute("SET session_replication_role = replica")  # so the tables load in any order
        for table, rows in tables(source).items():
            with db.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        for table in ("holds", "decisions", "grants"):
            db.execute(f"SELECT setval('{table}_seq_seq', max(seq)) FROM {table}")


@pytest.fixture
def data(tmp_path, store_kind):
    """The data folder, as the released version left it."""
    (folder := tmp_path / "data").mkdir()
    for name in ("secret.key", "signing-key.pub", "checkpoint.json"):
        shutil.copy(RELEASED / name, folder)
    if store_kind == "sqlite":
        with load(folder / FILE_NAME):
            pass
        yield folder
    else:
        load_into_postgresql(url := stores.assign(folder, postgres.fresh_database(migrated=False)))
        yield folder
        postgres.drop_database(url)


def audit(*arguments):
    done = cli("audit", *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def hold_on(path, state):
    (hold,) = (h for h in HOLDS if (h["url"] or "").endswith(path) and h["state"] == state)
    return hold


def test_the_first_migration_is_still_the_released_schema():
    def schema(db):
        return {sql and " ".join(sql.split()) for (sql,) in db.execute(query)}

    query = "SELECT sql FROM sqlite_schema"
    with load(":memory:") as released, closing(sqlite3.connect(":memory:")) as today:
        today.executescript(";".join(dialects.for_sqlite(MIGRATIONS[0])))
        assert schema(today) == schema(released)


def test_its_export_verifies_against_its_checkpoints():
    said = audit("verify", "--file", RELEASED / "audit.jsonl", *SIGNED)
    assert f"intact: {len(EVENTS.splitlines())} events" in said


def test_it_migrates_with_every_row_and_verifies_replays_and_exports_as_before(data):
    said = audit("replay", "--data-dir", data, *SIGNED)

    assert f"agrees with the audit log: {len(HOLDS)} holds" in said
    assert audit("export", "--data-dir", data) == EVENTS
    csv = audit("export", "--data-dir", data, "--format", "csv")
    assert csv == (RELEASED / "audit.csv").read_text()
    with load(":memory:") as released, stores.connected(data) as db:
        for table, rows in tables(released).items():
            columns = ", ".join(c[1] for c in released.execute(f"PRAGMA table_info({table})"))
            assert set(db.execute(f"SELECT {columns} FROM {table}")) == set(rows), table
        assert db.execute("SELECT count(*) FROM retention_marks").fetchone() == (1,)


def test_a_proxy_started_on_it_shows_every_hold_and_carries_on(data):
    policy = (RELEASED / "policy.yaml").read_text()
    with Origin() as origin, Product(data.parent, origin, policy=policy) as product:
        admin, approver, revoked = (Admin(product, token) for token in TOKENS.values())
        assert revoked.get("/v1/status").status_code == 401

        assert {hold["state"] for hold in HOLDS} == set(State)
        assert [hold["id"] for hold in admin.holds(order="oldest")] == [h["id"] for h in HOLDS]
        interrupted = hold_on("/sending", "sending")
        admin.wait_for(interrupted, state="unknown")
        for before in HOLDS:
            if before is not interrupted:
                now = lasting(admin.hold(before))
                for decision in before["decisions"]:
                    decision |= {"batch": None, "batch_size": None}
                assert {name: now[name] for name in before} == before

        (kill,) = admin.get("/v1/status").json()["kills"]
        assert kill["reason"] == "Billing is being audited."
        with product.client() as agent:
            killed = agent.post("https://billing.example.com/invoices")
            assert killed.headers["Holdshort-Status"] == "killed"
            delivered = hold_on("/delivered", "sent")["id"]
            kept = agent.get(f"http://holdshort.internal/v1/holds/{delivered}/response")
            assert (kept.status_code, kept.text) == (201, "order 7 is placed")

        # The same requests still find their holds.
        pending, queued = hold_on("/pending", "pending"), hold_on("/queued", "pending")
        assert send(product, "/pending")["id"] == pending["id"]
        assert send(product, "/queued", headers=LATER)["id"] == queued["id"]
        origin.assert_untouched()
        send(product, "/approved")
        admin.wait_for(hold_on("/approved", "approved"), state="sent")
        approver.approve(queued).raise_for_status()
        admin.wait_for(queued, state="sent")

        assert origin.seen() == ["POST /approved", "POST /queued"]
        assert origin.requests[1].header("Authorization") == "Bearer made-up"
        assert product.stop() == 0
    assert "audit.signing_refused" not in product.stdout()
    audit("replay", "--data-dir", data, *SIGNED)
