"""The rest of a task through the API and the command line, by what reaches the origin."""

from concurrent.futures import wait

import pytest

from tests.support.waiting import eventually

AT_ONCE = {"Holdshort-Wait": "0"}


@pytest.fixture
def url(unique, admin):
    yield f"https://shop.example.com/{unique}"
    admin.kill().raise_for_status()


def test_one_decision_releases_the_waiting_calls_and_the_later_ones(
    product, agent, admin, origin, background, url, unique
):
    calls = [background(agent.post, f"{url}/{n}") for n in range(3)]
    eventually(lambda: len(admin.holds(state="pending")) == 3, "three holds")
    hold = admin.holds(state="pending")[0]
    assert hold["task"] == {
        "sentence": f"Up to 100 writes to shop.example.com/{unique}/, for 15 minutes",
        "scope": f"shop.example.com/{unique}/",
        "effects": ["write"],
        "count": 100,
        "duration": 900,
        "addable_effects": ["config", "merge", "destroy", "send", "pay", "grant"],
    }
    assert "Up to 100 writes to" in product.cli("show", hold["id"]).stdout

    said = product.cli("approve", hold["id"], "--task", "--count", "3", "--duration", "1m").stdout

    assert f"Up to 3 writes to shop.example.com/{unique}/, for 1 minute." in said
    assert [each.result().status_code for each in calls] == [200] * 3
    later = [agent.post(f"{url}/{n}", headers=AT_ONCE) for n in (3, 4)]
    assert [each.headers.get("holdshort-status") for each in later] == [None, "pending"]
    assert sorted(origin.seen()) == [f"POST /{unique}/{n}" for n in range(4)]
    (task,) = admin.get("/v1/grants", hold=hold["id"]).json()["grants"]
    assert (task["kind"], task["state"], task["hold"]) == ("task", "spent", hold["id"])
    assert len(admin.holds(grant=task["id"])) == 3
    assert product.cli("audit", "verify", "--data-dir", product.data_dir).returncode == 0


def test_bad_bounds_are_refused_with_the_cause(product, agent, admin, url):
    agent.post(url, headers=AT_ONCE)
    hold = admin.wait_for_hold(url)

    for task, cause in (
        ("yes", "must be true, or an object"),
        ({"cuont": 1}, 'no "cuont"'),
        ({"count": "many"}, '"task.count"'),
        ({"duration": "2d"}, "at most"),
        ({"effects": ["everything"]}, "one or more of: write"),
        ({"scope": "bank.example.com/\0"}, "cannot be the scope"),
    ):
        refusal = admin.approve(hold, task=task)
        assert (refusal.status_code, cause in refusal.json()["detail"]) == (422, True), refusal.text
    assert "need --task" in product.cli("approve", hold["id"], "--count", "3").stderr
    assert admin.hold(hold)["state"] == "pending"


def test_a_crash_amid_racing_calls_never_passes_the_count(launch, background):
    product, url = launch(wait="0s"), "https://shop.example.com/orders"

    def call(number):
        with product.client() as agent:
            agent.post(f"{url}/{number}")

    call("first")
    product.admin.approve(product.admin.wait_for_hold(), task={"count": 12}).raise_for_status()
    racing = [background(call, n) for n in range(10)]
    eventually(product.origin.seen, "a call to arrive")
    product.crash()
    wait(racing)
    product.start()
    wait([background(call, n) for n in range(10, 26)])

    (task,) = product.admin.get("/v1/grants").json()["grants"]
    assert (task["used"], len(product.admin.holds(grant=task["id"]))) == (12, 12)
    assert 2 < len(product.origin.seen()) <= 12
