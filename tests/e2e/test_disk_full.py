"""The product with its data folder on a small tmpfs, which then fills up."""

import json
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.origin import Answer, Origin, Pause
from tests.support.product import Product, cli, environment
from tests.support.requirements import requires
from tests.support.waiting import eventually

SHOP, BANK = "https://shop.example.com", "https://bank.example.com"
POLICY = "rules: [{name: free, match: {path: /free}, tier: 0}]"
DISK_BYTES = 8 << 20

pytestmark = [
    requires("mount", "umount", root=True),
    pytest.mark.sqlite_only("it fills the disk under its file"),
]


@pytest.fixture
def product(tmp_path):
    disk = tmp_path / "data"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES}", "tmpfs", disk], check=True)
    try:
        with Origin() as origin, Product(tmp_path, origin, wait="0s", policy=POLICY) as product:
            yield product
    finally:
        subprocess.run(["umount", disk], check=True)


@contextmanager
def disk_full(product):
    ballast = product.data_dir / "ballast"
    with pytest.raises(OSError, match="No space left"):
        ballast.write_bytes(bytes(DISK_BYTES))
    yield
    ballast.unlink()


def status(reply):
    assert not reply.is_success
    return reply.headers["holdshort-status"]


def held(agent, url, **options):
    reply = agent.post(url, **options)
    assert status(reply) == "pending"
    return {"id": reply.headers["holdshort-hold"]}


def use_up_the_stores_own_room(agent):
    """SQLite reuses its log, so it takes writes for a while. Returns the holds that it took."""
    holds = []
    while status(reply := agent.post(f"{SHOP}/filler/{len(holds)}")) == "pending":
        holds.append(reply.headers["holdshort-hold"])
    assert status(reply) == "error"
    return holds


def start_with_no_room(product):
    """addresses.json cannot be written, so the ports come from the log."""
    product.process = subprocess.Popen(product.command, env=environment(), stdout=subprocess.PIPE)
    started = next(line for line in map(json.loads, product.process.stdout) if "proxy" in line)
    product.proxy_url, product.admin_url = f"http://{started['proxy']}", started["admin"]
    return product


def is_ready(product):
    return product.anonymous.get("/readyz").is_success


def assert_chain_verifies(product):
    verified = cli("audit", "verify", "--data-dir", product.data_dir)
    assert verified.returncode == 0, verified.stdout + verified.stderr


def test_a_full_disk_stops_writes_loses_nothing_and_heals_by_itself(product, background):
    admin, origin, pause = product.admin, product.origin, Pause()
    origin.answer("/slow", Answer(after=pause))
    with product.client() as agent:
        urls = (f"{SHOP}/pending", f"{SHOP}/approved", f"{BANK}/doomed", f"{SHOP}/slow")
        pending, approved, doomed, slow = (held(agent, url) for url in urls)
        for hold in (approved, doomed, slow):
            admin.approve(hold).raise_for_status()
        in_flight = background(agent.post, f"{SHOP}/slow")
        origin.wait_for_request("/slow")

        with disk_full(product):
            fillers = use_up_the_stores_own_room(agent)
            for path in ("new", "free", "approved"):
                assert status(agent.post(f"{SHOP}/{path}")) == "error"
            assert admin.approve(pending).status_code == 503
            assert not is_ready(product)

            assert agent.get(f"{SHOP}/read").status_code == 200
            assert admin.hold(pending)["state"] == "pending"
            pause.release()
            assert in_flight.result().status_code == 200

            kill = admin.kill(host="bank.example.com", level="all").raise_for_status().json()
            assert not kill["recorded"]
            assert status(agent.get(f"{BANK}/read")) == "killed"
            assert origin.seen() == ["POST /slow", "GET /read"]

        eventually(lambda: is_ready(product), "the product to be ready")
        admin.wait_for(doomed, state="revoked")
        admin.wait_for(slow, state="sent")
        assert agent.post(f"{SHOP}/approved").status_code == 200

    product.crash()
    assert_chain_verifies(product)
    product.start()
    assert {hold["id"] for hold in admin.holds(state="pending")} == {pending["id"], *fillers}
    assert [each["id"] for each in admin.get("/v1/status").json()["kills"]] == [kill["id"]]
    assert origin.seen() == ["POST /slow", "GET /read", "POST /approved"]


def test_after_a_crash_it_starts_on_a_full_disk_and_settles_up_later(product, background):
    admin, origin = product.admin, product.origin
    origin.answer("/slow", Answer(after=Pause()))
    key = {"Idempotency-Key": "slow"}
    with product.client() as agent:
        approved, slow = held(agent, f"{SHOP}/approved"), held(agent, f"{SHOP}/slow", headers=key)
        for hold in (approved, slow):
            admin.approve(hold).raise_for_status()
        admin.kill(host="bank.example.com", level="all").raise_for_status()
        in_flight = background(agent.post, f"{SHOP}/slow", headers=key)
        origin.wait_for_request("/slow")
        product.crash()
        in_flight.exception()

    with disk_full(product), start_with_no_room(product).client() as agent:
        assert status(agent.post(f"{SHOP}/approved")) == "error"
        assert status(agent.get(f"{BANK}/read")) == "killed"
        assert agent.get(f"{SHOP}/read").status_code == 200
        assert not is_ready(product)

    eventually(lambda: is_ready(product), "the product to be ready")
    admin.wait_for(slow, state="unknown")
    with product.client() as agent:
        assert status(agent.post(f"{SHOP}/slow", headers=key)) == "unknown"
        assert agent.post(f"{SHOP}/approved").status_code == 200
    assert origin.seen() == ["POST /slow", "GET /read", "POST /approved"]
    assert_chain_verifies(product)


def test_a_kill_given_on_a_full_disk_outlasts_a_crash(product):
    admin = product.admin
    with product.client() as agent:
        hold = held(agent, f"{SHOP}/approved")
        admin.approve(hold).raise_for_status()
        with disk_full(product):
            use_up_the_stores_own_room(agent)
            # A kill needs less of the store's room than a hold does.
            while admin.kill(host="bank.example.com").json()["recorded"]:
                pass
            kill = admin.kill(reason="x" * 2000).raise_for_status().json()
            assert not kill["recorded"]
            product.crash()

    with product.start().client() as agent:
        assert status(agent.post(f"{SHOP}/approved")) == "killed"
    assert kill["durable"]
    assert admin.hold(hold)["state"] == "revoked"
    assert [event.get("kill") for event in product.audit()].count(kill["id"]) == 1
    assert_chain_verifies(product)
    product.origin.assert_untouched()


def test_after_a_clean_stop_it_will_not_start_on_a_full_disk_and_says_why(product):
    with product.client() as agent:
        hold = held(agent, f"{SHOP}/orders")
    assert product.stop() == 0

    with disk_full(product):
        refused = cli(*product.command[product.command.index("run") :])

    assert refused.returncode == 1
    assert "its disk is full" in refused.stderr
    assert product.start().admin.hold(hold)["state"] == "pending"
