"""The kill switch at level `writes`."""

from tests.support.addon import both_listeners

pytestmark = both_listeners

SHOP = "https://shop.example.com"


def test_a_kill_stops_writes_opens_no_hold_and_lets_reads_pass(agent, admin, origin, unique):
    assert admin.request("POST", "/v1/kill").raise_for_status().json()["id"]  # with no body

    reply = agent.post(f"{SHOP}/{unique}")

    assert (reply.status_code, reply.headers["holdshort-status"]) == (403, "killed")
    assert admin.holds(state="pending") == []
    origin.assert_untouched()
    assert agent.get(f"{SHOP}/orders").status_code == 200


def test_a_pending_hold_stays_but_cannot_be_approved_under_a_kill(held, admin, origin):
    hold, call = held

    admin.kill().raise_for_status()

    assert call.result().headers["holdshort-status"] == "killed"
    assert admin.approve(hold).status_code == 409
    assert admin.hold(hold)["state"] == "pending"
    origin.assert_untouched()


def test_a_kill_revokes_approvals_and_resuming_releases_nothing(impatient, unique):
    admin = impatient.admin
    with impatient.client() as agent:
        agent.post(f"{SHOP}/{unique}")
        hold = admin.wait_for_hold(unique)
        admin.approve(hold).raise_for_status()

        admin.kill().raise_for_status()
        admin.resume().raise_for_status()

        assert admin.hold(hold)["state"] == "revoked"
        assert agent.post(f"{SHOP}/{unique}").headers["holdshort-status"] == "pending"
    impatient.origin.assert_untouched()


def test_each_kill_is_lifted_on_its_own(impatient, unique):
    admin = impatient.admin
    kills = [admin.kill(reason=reason).json() for reason in ("First.", "Second.")]
    statuses = []
    with impatient.client() as agent:
        for kill in kills:
            admin.post("/v1/resume", id=kill["id"], reason="Over.").raise_for_status()
            statuses.append(agent.post(f"{SHOP}/{unique}").headers["holdshort-status"])

    assert statuses == ["killed", "pending"]


def test_resuming_needs_a_reason_and_a_target(agent, admin, unique):
    admin.kill().raise_for_status()

    assert admin.post("/v1/resume", all=True).status_code == 422
    assert admin.post("/v1/resume", reason="Over.").status_code == 422
    assert agent.post(f"{SHOP}/{unique}").headers["holdshort-status"] == "killed"


def test_a_kill_and_its_lifting_both_survive_a_crash(launch, store_kind):
    product = launch(wait="0.1s")

    def status_after_a_crash():
        product.crash()
        with product.start().client() as agent:
            return agent.post(f"{SHOP}/orders").headers["holdshort-status"]

    product.admin.kill(reason="Runaway agent.").raise_for_status()
    assert status_after_a_crash() == "killed"
    assert "Runaway agent." in product.admin.get("/v1/status").text

    product.admin.resume().raise_for_status()
    assert status_after_a_crash() == "pending"
    product.origin.assert_untouched()
