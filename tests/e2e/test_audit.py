"""What the running product writes to the audit log, and how tampering with it shows."""

import codecs
import json
import os
import re
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.origin import Origin
from tests.support.product import HOLDSHORT, Product, cli, environment

MANUAL = (Path(__file__).parents[2] / "docs/audit.md").read_text()
SHOP = "https://shop.example.com"
CREDENTIAL = "sk_live_0123456789abcdef"
AWKWARD = 'Trop cher: 5 € "net"\n\x1b[2J\x7f\u202e\u2028😀.'
POLICY = """
rules:
  - {name: searches, match: {path: /search}, tier: 0}
  - {name: keep, match: {method: DELETE}, deny: Nothing is deleted.}
"""


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A product that has done one of everything, and then crashed."""
    folder = tmp_path_factory.mktemp("audit")
    with (
        ThreadPoolExecutor() as pool,
        Origin() as origin,
        Product(folder, origin, "--agent", "billing", policy=POLICY) as product,
        product.client(headers={"Authorization": f"Bearer {CREDENTIAL}"}) as agent,
    ):
        approver, operator = product.person("approver"), product.person("operator")
        agent.get(f"{SHOP}/orders")
        agent.post(f"{SHOP}/search")
        agent.delete(f"{SHOP}/orders")
        for path, decide in (("/good", approver.approve), ("/bad", approver.reject)):
            call = pool.submit(agent.post, SHOP + path, content="the body")
            decide(approver.wait_for_hold(path), AWKWARD).raise_for_status()
            call.result()
        operator.kill(reason="Runaway loop").raise_for_status()
        agent.post(f"{SHOP}/late")
        operator.resume("Fixed").raise_for_status()
        product.secrets = [CREDENTIAL, approver.token, operator.token]
    return product


@pytest.fixture(scope="module")
def export(history):
    return cli("audit", "export", "--data-dir", history.data_dir).stdout


@pytest.fixture(scope="module")
def events(export):
    return [json.loads(line) for line in export.splitlines()]


@pytest.fixture
def verify(tmp_path):
    """Check these bytes with Holdshort, and with the manual's own script."""

    def verify(content):
        file = tmp_path / "audit.jsonl"
        file.write_bytes(content)
        script = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]
        alone = subprocess.run([sys.executable, "-c", script, file], capture_output=True, text=True)
        return cli("audit", "verify", "--file", file), alone

    return verify


def test_each_change_is_recorded_with_who_and_why(events):
    expected = [
        ("request.passed", "billing", None),
        ("hold.opened", "billing", None),
        ("hold.approved", "approver", AWKWARD),
        ("hold.sending", "billing", None),
        ("hold.sent", "holdshort", None),
        ("hold.opened", "billing", None),
        ("hold.rejected", "approver", AWKWARD),
        ("kill.set", "operator", "Runaway loop"),
        ("kill.lifted", "operator", "Fixed"),
    ]
    types = [event["type"] for event in events]

    recorded = [(event["type"], event["actor"], event.get("reason")) for event in events]
    assert [entry for entry in recorded if entry in expected] == expected
    assert types.count("token.created") == 2
    assert types.count("request.denied") == types.count("request.killed") == 1
    assert "GET" not in {event.get("method") for event in events}


def test_the_manual_names_every_field_and_type(events):
    names = {name for event in events for name in (*event, *event.get("details", ()))}
    names |= {event["type"] for event in events if not event["type"].startswith("request.")}

    assert {name for name in names if f"`{name}`" not in MANUAL} == set()


def test_an_export_has_no_credential_no_body_and_nothing_that_steers_a_terminal(history, export):
    assert [text for text in (*history.secrets, "the body") if text in export] == []
    assert export.replace("\n", "").isprintable()


def test_the_store_the_export_and_the_manuals_script_agree(history, export, events, verify):
    stored = cli("audit", "verify", "--data-dir", history.data_dir)
    from_windows = codecs.BOM_UTF8 + export.replace("\n", "\r\n").encode()

    for done in (stored, *verify(export.encode()), *verify(from_windows)):
        assert done.returncode == 0, done.stderr
        assert f"{len(events)} events" in done.stdout
        assert events[-1]["hash"] in done.stdout


@pytest.mark.parametrize(
    "tamper",
    [
        pytest.param(lambda event: [event | {"actor": "nobody"}], id="altered"),
        pytest.param(lambda event: [event | {"details": {"url": "/"}}], id="details altered"),
        pytest.param(lambda event: [], id="removed"),
    ],
)
def test_a_tampered_export_names_the_first_bad_event(events, verify, tamper):
    at = next(index for index, event in enumerate(events) if event["type"] == "hold.opened")
    tampered = [*events[:at], *tamper(events[at]), *events[at + 1 :]]

    for done in verify("\n".join(map(json.dumps, tampered)).encode()):
        assert done.returncode == 1
        assert f"at event {at + 1}" in done.stderr


def test_an_export_verifies_without_its_details(events, verify):
    bare = [{name: value for name, value in e.items() if name != "details"} for e in events]

    assert [done.returncode for done in verify("\n".join(map(json.dumps, bare)).encode())] == [0, 0]


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        (b"", 1, "proves nothing"),
        (codecs.BOM_UTF8 + b"\r\n", 1, "proves nothing"),
        (b"\x00\xff\n", 1, "not JSON"),
        ("{}".encode("utf-16"), 2, "UTF-16"),
        pytest.param(b"x" * (17 << 20), 1, "too long", id="endless line"),
    ],
)
def test_a_file_that_is_no_export_does_not_pass(verify, content, code, words):
    done, _ = verify(content)

    assert (done.returncode, done.stdout) == (code, "")
    assert words in done.stderr


@pytest.mark.sqlite_only("it copies its file")
def test_events_cut_from_the_stores_end_are_noticed(history, events, tmp_path):
    with (
        closing(sqlite3.connect(history.data_dir / "holdshort.db")) as original,
        closing(sqlite3.connect(tmp_path / "holdshort.db")) as copy,
    ):
        original.backup(copy)
        copy.executescript(
            f"DROP TRIGGER audit_no_delete; DELETE FROM audit WHERE seq = {len(events)}"
        )

    done = cli("audit", "verify", "--data-dir", tmp_path)

    assert done.returncode == 1
    assert f"event {len(events)}: it is missing" in done.stderr


def test_a_closed_pipe_is_quiet(history):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*HOLDSHORT, "audit", "export", "--data-dir", history.data_dir]
    command += ["--store", history.store] if history.store else []

    with os.fdopen(writer, "wb") as closed:
        done = subprocess.run(command, env=environment(), stdout=closed, stderr=subprocess.PIPE)

    assert (done.returncode, done.stderr) == (141, b"")
