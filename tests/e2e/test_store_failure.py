"""The product while its store takes no writes, because another process holds the lock."""

from tests.support import stores
from tests.support.addon import both_listeners
from tests.support.waiting import eventually

SHOP = "https://shop.example.com"


def wait_until_ready(product):
    eventually(lambda: product.anonymous.get("/readyz").is_success, "the product to be ready")


def test_writes_are_refused_and_reads_go_on_until_the_store_is_back(launch, background, store_kind):
    product = launch(policy="rules: [{name: free, match: {path: /free}, tier: 0}]")
    admin, origin = product.admin, product.origin
    with product.client() as agent:
        with stores.locked(product.data_dir):
            calls = [background(agent.post, f"{SHOP}/{path}") for path in ("gated", "free")]

            for reply in (call.result() for call in calls):
                assert not reply.is_success
                assert reply.headers["holdshort-status"] == "error"
            origin.assert_untouched()
            assert agent.get(f"{SHOP}/orders").status_code == 200
            assert product.anonymous.get("/readyz").status_code == 503
            assert product.anonymous.get("/healthz").status_code == 200
            assert "holdshort_store_up 0.0" in product.anonymous.get("/metrics").text

        wait_until_ready(product)
        assert admin.holds() == []
        assert agent.post(f"{SHOP}/free").status_code == 200
    assert origin.seen() == ["GET /orders", "POST /free"]


@both_listeners
def test_an_approval_that_was_not_stored_releases_nothing(launch, background):
    product = launch()
    admin = product.admin
    with product.client() as agent:
        call = background(agent.post, f"{SHOP}/orders")
        hold = admin.wait_for_hold()

        with stores.locked(product.data_dir):
            assert admin.approve(hold).status_code == 503
            assert product.anonymous.get("/readyz").status_code == 503

        wait_until_ready(product)  # with no request to find out that the store is back
        assert admin.hold(hold)["state"] == "pending"
        product.origin.assert_untouched()
        admin.reject(hold).raise_for_status()
        assert not call.result().is_success


def test_a_kill_acts_at_once_and_is_recorded_when_the_store_is_back(launch):
    product = launch(wait="0.1s")
    admin, operator = product.admin, product.person("operator")
    with product.client() as agent:
        agent.post(f"{SHOP}/orders")
        hold = admin.wait_for_hold()
        admin.approve(hold).raise_for_status()

        with stores.locked(product.data_dir):
            kill = operator.kill(reason="Runaway agent.").raise_for_status().json()

            assert not kill["recorded"]
            assert agent.post(f"{SHOP}/orders").headers["holdshort-status"] == "killed"
            status = operator.get("/v1/status").json()
            assert ([each["id"] for each in status["kills"]], status["store_up"]) == (
                [kill["id"]],
                False,
            )

    admin.wait_for(hold, state="revoked")
    product.crash()
    (event,) = [event for event in product.audit() if event["type"] == "kill.set"]
    assert (event["kill"], event["actor"]) == (kill["id"], "operator")
    with product.start().client() as agent:
        assert agent.post(f"{SHOP}/orders").headers["holdshort-status"] == "killed"
    product.origin.assert_untouched()


def test_status_tells_at_once_of_a_locked_store_and_of_a_kill_that_it_lacks(launch):
    product = launch()
    admin = product.admin
    admin.kill(host="old.example.com").raise_for_status()

    with stores.locked(product.data_dir):
        assert not admin.get("/v1/status").json()["store_up"]
        kill = admin.kill().json()
        during = product.cli("status")

    assert (during.returncode, "DOWN" in during.stdout) == (1, True)
    marked = [line for line in during.stdout.splitlines() if "NOT YET RECORDED" in line]
    assert [line.split()[0] for line in marked] == [kill["id"]]
    eventually(lambda: not admin.get("/v1/status").json()["unrecorded_kills"], "the record")
    assert admin.get("/v1/status").json()["store_up"]
