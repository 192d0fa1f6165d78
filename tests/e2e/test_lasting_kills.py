"""A kill that is given while the store is locked, and a restart before the store has it."""

import signal

import pytest

from tests.support import stores
from tests.support.product import Product, cli
from tests.support.waiting import eventually

ORDERS = "https://shop.example.com/orders"
JOURNAL = "unrecorded-kills"

pytestmark = pytest.mark.sqlite_only("tests/fleet/test_kills_in_outages.py has a fleet's")


def status(product):
    with product.client() as agent:
        return agent.post(ORDERS).headers.get("holdshort-status")


def approved(product):
    assert status(product) == "pending"
    product.admin.approve(hold := product.admin.wait_for_hold()).raise_for_status()
    return hold


def kill_events(product):
    return [event for event in product.audit() if event["type"].startswith("kill.")]


def has_kept(product, text):
    return text in (product.data_dir / JOURNAL).read_bytes()


def test_it_outlasts_two_crashes_is_logged_once_and_once_lifted_stays_lifted(launch):
    product = launch(wait="0s")
    hold, journal = approved(product), product.data_dir / JOURNAL
    with stores.locked(product.data_dir):
        done = product.cli("kill", "--host=*.example.com", "--drill", "--reason=Runaway agent.")
        product.crash()
        assert status(product.start()) == "killed"
        product.crash()
    stale = journal.read_bytes()

    assert done.returncode == 0
    assert status(product.start()) == "killed"
    assert product.admin.hold(hold)["state"] == "revoked"
    (event,) = kill_events(product)
    assert event["kill"] in done.stdout
    told = [event[name] for name in ("actor", "host", "drill", "reason")]
    assert told == ["admin", "*.example.com", True, "Runaway agent."]

    product.admin.resume().raise_for_status()
    product.crash()
    journal.write_bytes(stale)  # as if the crash had come before it was erased
    assert status(product.start()) == "pending"
    assert [event["type"] for event in kill_events(product)] == ["kill.set", "kill.lifted"]
    product.origin.assert_untouched()


def test_a_signals_kill_outlasts_a_crash(launch):
    product = launch(wait="0s")
    approved(product)
    with stores.locked(product.data_dir):
        product.process.send_signal(signal.SIGUSR1)
        eventually(lambda: has_kept(product, b"SIGUSR1"), "it to be kept")
        product.crash()

    assert status(product.start()) == "killed"
    product.origin.assert_untouched()


def test_a_kill_file_that_is_gone_by_the_restart_still_revokes(launch, tmp_path):
    product = launch("--kill-file", stop := tmp_path / "stop", wait="0s")
    hold = approved(product)
    with stores.locked(product.data_dir):
        stop.touch()
        eventually(lambda: has_kept(product, b"kill-file"), "it to be kept")
        product.crash()
    stop.unlink()

    product.start().admin.wait_for(hold, state="revoked")
    eventually(lambda: status(product) == "pending", "the kill to be lifted")
    assert [event["type"] for event in kill_events(product)] == ["kill.set", "kill.lifted"]
    product.origin.assert_untouched()


def test_it_moves_to_postgresql_with_the_store(launch, database, origin, tmp_path):
    product = launch(wait="0s")
    hold = approved(product)
    with stores.locked(product.data_dir):
        assert product.admin.kill().json()["durable"]
        product.crash()

    copied = cli("store", "copy", "--data-dir", product.data_dir, "--store", database)

    assert copied.returncode == 0, copied.stderr
    (elsewhere := tmp_path / "elsewhere").mkdir()
    secret = ("--secret-file", product.data_dir / "secret.key")
    with Product(elsewhere, origin, *secret, wait="0s", store=database) as moved:
        assert status(moved) == "killed"
        assert moved.admin.hold(hold)["state"] == "revoked"
        assert len(kill_events(moved)) == 1
    origin.assert_untouched()
