"""`holdshort audit export --sqlite`."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from holdshort.audit import sqlite_export
from holdshort.audit.export import EventFilter
from holdshort.base.errors import HoldshortError
from holdshort.base.units import rfc3339
from holdshort.core.holds import records
from holdshort.request.http import Request
from tests.support import stores
from tests.support.desk import order
from tests.support.history import DAY, History
from tests.support.product import cli


@pytest.fixture
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("out") / "audit.db"


def export(desk, file, *flags):
    return cli("audit", "export", "--data-dir", desk.folder, "--sqlite", file, *flags)


async def write(desk, file, progress=lambda done, total: None):
    return await sqlite_export.write(desk.store, EventFilter(), file, progress)


def query(file, sql):
    with closing(sqlite3.connect(file)) as db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(sql)]


def column(file, sql):
    return [value for row in query(file, sql) for value in row.values()]


async def test_holds_decisions_and_events_are_linked_columns_that_can_be_searched(desk, file):
    await desk.approve(hold := await desk.ask(), reason="It matches invoice 1042.")
    await desk.reject(await desk.ask(order(b"qty=2")))

    done = export(desk, file)

    assert (done.stdout, done.stderr) == ("", f"Wrote {file}: 2 holds, 2 decisions, 4 events.\n")
    assert query(
        file,
        """SELECT id, state, tier, url, created_at, person, verdict FROM decisions
        JOIN holds ON id = hold WHERE seq IN (SELECT rowid FROM decisions_fts('invoice'))""",
    ) == [
        {
            "id": hold.id,
            "state": "approved",
            "tier": hold.tier,
            "url": "https://shop.example.com/orders",
            "created_at": rfc3339(desk.now),
            "person": "approver",
            "verdict": "approve",
        }
    ]
    assert column(file, "SELECT count(*) FROM holds_fts('orders')") == [2]
    assert column(file, "SELECT rowid FROM events_fts('invoice')") == [2]
    assert [
        (row["seq"], row["hash"], row["to_state"], json.loads(row["other"])["previous"])
        for row in query(file, "SELECT * FROM events")
    ] == [(each["seq"], each["hash"], each["to"], each["previous"]) for each in await desk.events()]
    for table in ("decisions", "events"):
        (key,) = query(file, f"PRAGMA foreign_key_list({table})")
        assert (key["from"], key["table"], key["to"]) == ("hold", "holds", "id")
    assert (file.stat().st_mode & 0o777, list(file.parent.iterdir())) == (0o600, [file])


async def test_it_has_no_credential_body_or_purged_text(desk, file):
    await desk.reject(await desk.ask(Request("POST", "https", "a.test", 443, "/purged", (), b"")))
    await desk.run_for(days=32)
    headers = (("Authorization", "Bearer s3cret-header"),)
    await desk.ask(Request("POST", "https", "a.test", 443, "/a?api_key=s3cret", headers, b"b0dy"))

    await write(desk, file)

    purged, kept = column(file, "SELECT url FROM holds")
    assert (purged, kept.startswith("https://a.test/a?api_key=")) == (None, True)
    assert [word for word in (b"s3cret", b"b0dy", b"/purged") if word in file.read_bytes()] == []


async def test_a_canary_looks_like_a_real_hold_until_it_ends(desk, file):
    def plant(tx):
        history = History(tx)
        real = history.hold(summary="Order 1,200 chairs")
        return real, history.canary(real)

    real, canary = await desk.write(plant)
    await write(desk, file)

    holds = query(file, "SELECT * FROM holds")
    assert [hold.pop("id") for hold in holds] == [real.id, canary.id]
    assert holds[0] == holds[1]
    events = [json.loads(other) for other in column(file, "SELECT other FROM events")]
    assert events[0].keys() == events[1].keys()
    assert b"canary:" not in file.read_bytes()

    await desk.reject(canary)
    await write(desk, later := file.with_name("later.db"))
    assert column(later, "SELECT canary FROM holds") == [None, "caught"]


@pytest.mark.sqlite_only("the filter is applied after the store is read")
async def test_a_filter_chooses_events_and_keeps_their_holds_with_every_decision(desk, file):
    await desk.reject(await desk.ask(order(b"qty=0")))
    await desk.approve(early := await desk.ask())
    desk.now += DAY
    await desk.write(lambda tx: records.expire_if_overdue(tx, records.load(tx, early.id)))
    await desk.reject(await desk.ask(agent="other"))

    assert export(desk, file, "--since", rfc3339(desk.now), "--agent", "agent").returncode == 0

    assert column(file, "SELECT type FROM events") == ["hold.expired"]
    assert column(file, "SELECT id FROM holds") == [early.id]
    assert column(file, "SELECT verdict FROM decisions") == ["approve"]
    assert query(file, "PRAGMA foreign_key_check") == []


async def test_the_tables_agree_though_the_store_changes_meanwhile(desk, file, monkeypatch):
    monkeypatch.setattr(sqlite_export, "_PAGE", 2)
    for number in range(5):
        await desk.ask(order(b"qty=%d" % number))

    def change(done, total):
        with stores.connected(desk.folder) as db:
            db.execute("UPDATE holds SET state = 'withdrawn'")

    assert await write(desk, file, change) == {"holds": 5, "decisions": 0, "events": 5}
    assert column(file, "SELECT DISTINCT state FROM holds") == ["pending"]


@pytest.mark.sqlite_only("it is about the file that is written")
class TestTheFile:
    async def test_one_that_exists_is_left_alone(self, desk, file):
        file.write_text("mine")
        done = export(desk, file)
        assert (done.returncode, "already exists" in done.stderr) == (6, True)
        assert file.read_text() == "mine"

    async def test_one_that_appears_meanwhile_is_left_alone(self, desk, file):
        with pytest.raises(HoldshortError, match="File exists"):
            await write(desk, file, lambda done, total: file.write_text("mine"))
        assert (file.read_text(), list(file.parent.iterdir())) == ("mine", [file])

    async def test_a_failure_leaves_nothing(self, desk, file):
        await desk.reject(await desk.ask())
        with stores.connected(desk.folder) as db:
            db.execute("DROP TRIGGER audit_no_update")
            db.execute("UPDATE audit SET event = 'damaged' WHERE seq = 2")
        with pytest.raises(HoldshortError, match="broken at event 2"):
            await write(desk, file)
        assert list(file.parent.iterdir()) == []

    async def test_bad_usage_is_explained(self, desk, file):
        assert "not both" in export(desk, file, "--format", "csv").stderr
        assert "cannot be printed" in export(desk, "-").stderr
        assert "No such file or directory" in export(desk, file / "audit.db").stderr
        assert list(file.parent.iterdir()) == []

    @pytest.mark.skipif(not shutil.which("sqlite3"), reason="needs the sqlite3 command")
    async def test_the_sqlite3_command_prints_no_control_character_from_it(self, desk, file):
        await desk.write(lambda tx: History(tx).hold(summary="Café \x1b[2J\u202e\0 chairs"))
        await write(desk, file)
        sql = "SELECT summary FROM holds_fts('cafe'); SELECT summary FROM events"
        assert sqlite3_command(file, sql) == "Café \\x1b[2J\\u202e\\x00 chairs\n" * 2


def sqlite3_command(file, sql):
    return subprocess.check_output(["sqlite3", file, sql], text=True)
