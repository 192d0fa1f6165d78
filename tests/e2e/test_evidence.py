"""An auditor's work with the real commands: a public key, the raw log, and exports."""

import csv
import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.origin import Origin
from tests.support.product import Product, cli
from tests.support.tampering import edited, rehashed, rewrite, unguarded
from tests.support.terminal import Terminal
from tests.support.waiting import eventually

MANUAL = (Path(__file__).parents[2] / "docs/audit.md").read_text()
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\uff1d1+1", '=HYPERLINK("x"),\r\n=2']


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A product that held requests, saw them rejected, and stopped in good order."""
    folder = tmp_path_factory.mktemp("evidence")
    with Origin() as origin, Product(folder, origin, "--agent", "billing", wait="0s") as product:
        with product.client() as agent:
            for number, formula in enumerate(FORMULAS):
                agent.post(f"https://shop.example.com/{number}")
                hold = product.admin.wait_for_hold()
                product.admin.reject(hold, formula).raise_for_status()
        assert product.stop() == 0
    (folder / "public.pem").write_text(cli("audit", "key", "--data-dir", product.data_dir).stdout)
    (folder / "log").write_text(product.stderr() + product.stdout())
    product.signed = ["--public-key", folder / "public.pem", "--checkpoints", folder / "log"]
    product.events = product.audit()
    return product


@pytest.fixture
def copy(history, tmp_path):
    if history.store:
        pytest.skip("SQLite only: it copies its file")
    return shutil.copytree(history.data_dir, tmp_path / "data")


def export(history, *flags):
    return cli("audit", "export", "--data-dir", history.data_dir, *flags)


def test_everything_up_to_a_clean_stop_is_signed(history):
    occasions = [line["occasion"] for line in history.log() if line["event"] == "audit.checkpoint"]

    done = cli("audit", "replay", "--data-dir", history.data_dir, *history.signed)

    assert (occasions[0], occasions[-1]) == ("start", "stop")
    assert done.returncode == 0, done.stderr
    assert f"agrees with the audit log: {len(FORMULAS)} holds" in done.stdout
    assert f"Signed: {len(history.events)} events" in done.stdout
    assert "Unsigned: 0 events" in done.stdout
    assert (history.data_dir / "signing-key.pem").stat().st_mode & 0o077 == 0


def test_a_chain_recomputed_while_stopped_is_caught_and_raises_the_alarm(history, copy):
    rewrite(copy, lambda events: rehashed(edited(events, 5)))
    assert "No signature was checked" in cli("audit", "verify", "--data-dir", copy).stdout

    done = cli("audit", "verify", "--data-dir", copy, *history.signed)

    assert (done.returncode, done.stdout) == (1, "")
    assert "broken at event 5:" in done.stderr
    with Origin() as origin, Product(copy.parent, origin) as again:
        alarm = "holdshort_audit_signing_refused 1"
        eventually(lambda: alarm in again.anonymous.get("/metrics").text, "the alarm")
        assert again.stop() == 0
    assert "audit.signing_refused" in [line["event"] for line in again.log()]
    assert {line["hash"] for line in again.log() if "hash" in line} == {history.events[-1]["hash"]}


def test_replay_fails_on_a_hold_approved_in_the_store_alone(copy):
    with unguarded(copy) as db:
        db.execute("UPDATE holds SET state = 'approved' WHERE seq = 1")

    done = cli("audit", "replay", "--data-dir", copy)

    assert done.returncode == 1
    assert 'state: "rejected" in the log, but "approved" in the store' in done.stdout


@pytest.mark.requires(programs=["openssl"])
def test_a_key_made_by_openssl_signs_and_stays_out_of_the_data_folder(launch, tmp_path, history):
    key, log = tmp_path / "key.pem", tmp_path / "log"
    subprocess.run(["openssl", "genpkey", "-algorithm", "ed25519", "-out", key], check=True)
    public = tmp_path / "public.pem"
    subprocess.run(["openssl", "pkey", "-in", key, "-pubout", "-out", public], check=True)
    product = launch("--signing-key", key)
    product.admin.kill()
    product.stop()
    log.write_text(product.stdout())
    verify = ("audit", "verify", "--data-dir", product.data_dir, "--checkpoints", log)

    assert "Unsigned: 0 events" in cli(*verify, "--public-key", public).stdout
    assert "no checkpoint by this key" in cli(*verify, *history.signed[:2]).stderr
    assert "must hold Ed25519 public keys" in cli(*verify, "--public-key", key).stderr
    assert cli("audit", "key", "--signing-key", key).stdout == public.read_text()
    assert not (product.data_dir / "signing-key.pem").exists()


def test_the_manuals_script_checks_a_checkpoint(history):
    script = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]
    last = [line for line in history.log() if line["event"] == "audit.checkpoint"][-1]

    def check(line):
        command = [sys.executable, "-c", script, history.signed[1]]
        return subprocess.run(command, input=json.dumps(line), capture_output=True, text=True)

    assert history.events[-1]["hash"] in check(last).stdout
    assert check(last | {"seq": 1}).returncode == 1


def test_a_filtered_export_verifies_only_as_such_and_says_what_it_cannot_show(history, tmp_path):
    since, until = history.events[4]["time"], history.events[-2]["time"]
    file = tmp_path / "part.jsonl"
    file.write_text(export(history, "--since", since, "--until", until, "--agent=billing").stdout)
    wanted = [e for e in history.events if since <= e["time"] < until and "agent" in e]

    as_whole = cli("audit", "verify", "--file", file)
    as_part = cli("audit", "verify", "--file", file, "--filtered", *history.signed)

    assert [json.loads(line) for line in file.read_text().splitlines()] == wanted
    assert as_whole.returncode == 1
    assert "add --filtered" in as_whole.stderr
    assert f"Signed: {len(wanted)} events" in as_part.stdout
    assert "cannot show that nothing was left out" in as_part.stdout


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        (["--agent", "other"], 0, "No event matches"),
        (["--until", "1d"], 0, "No event matches"),
        (["--since", "yesterday"], 2, "write it like"),
        (["--since", "2026-03-01T02:00+01:00", "--until", "2026-03-01T01:00"], 2, "must be later"),
    ],
)
def test_a_filter_that_gives_nothing_says_why(history, flags, code, words):
    done = export(history, *flags)

    assert (done.returncode, done.stdout) == (code, "")
    assert words in done.stderr


def test_csv_has_a_row_for_each_event_and_formulas_stay_text(history):
    rows = list(csv.DictReader(io.StringIO(export(history, "--format", "csv").stdout)))

    assert [row["hash"] for row in rows] == [event["hash"] for event in history.events]
    assert [row["reason"] for row in rows if row["type"] == "hold.rejected"] == [
        "'" + formula.replace("\r\n", "\\r\\n") for formula in FORMULAS
    ]
    assert {json.loads(row["other"])["chain"] for row in rows} == {history.events[0]["chain"]}
    assert [name for name in rows[0] if f"`{name}`" not in MANUAL] == []


def test_a_terminal_gets_a_progress_bar(history):
    with Terminal("audit", "verify", "--data-dir", history.data_dir) as terminal:
        assert terminal.finish() == 0

    assert b"Checking events" in terminal.output
    assert "Checking events" not in terminal.text
    assert "intact" in terminal.text
