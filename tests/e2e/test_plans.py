"""A plan of written requests, by what the origin received."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from holdshort.client import Client, Request
from tests.support.origin import Answer, Origin
from tests.support.product import Product, cli
from tests.support.traces import places_with
from tests.support.waiting import eventually

SHOP = "https://shop.example.com"
WORDS = {"action": "Restock the shop", "risk": "It costs money."}
POLICY = """
rules:
  - name: prices
    match: {method: PUT, path: "/products/{id}"}
    preview: {before: "/products/{id}"}
  - name: merges
    match: {method: POST, path: /merges}
    preview:
      lookup: {read: "/pulls/{body.id}", name: "{response.head}", pinned: {Head: response.head}}
  - name: purges
    match: {method: DELETE, path: "/lists/{id}"}
    tier: 2
    preview: {affects: "/lists/{id}", count: response.total}
  - {name: orders, match: {method: POST, path: "/orders/**"}, tier: 1}
  - {name: payouts, match: {path: "/payouts/**"}, tier: 2, approvers: {count: 2}}
  - {name: keep-shop, match: {method: DELETE, path: /shop}, deny: People close the shop.}
"""


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plans")
    with Origin() as origin, Product(folder, origin, policy=POLICY, wait="0s") as product:
        yield product


@pytest.fixture(autouse=True)
def _no_plan_is_left(admin):
    yield
    for hold in admin.holds(state="approved"):
        admin.post(f"/v1/holds/{hold['id']}/revoke")


def order(name, **body):
    return {"method": "POST", "url": f"{SHOP}/orders/{name}", "body": body or {"qty": 1}}


def submit(product, *steps, **more):
    body = WORDS | {"requests": steps} | more
    return product.direct.post(f"{product.proxy_url}/v1/approvals", json=body)


def approved(product, *steps):
    plan = submit(product, *steps).raise_for_status().json()
    assert product.admin.approve(plan).json()["state"] == "approved"
    return plan


def make(product, step, **options):
    with product.client() as agent:
        return agent.request(step["method"], step["url"], json=step.get("body"), **options)


def why_held(product, step, **options):
    reply = make(product, step, **options)
    assert reply.headers["holdshort-status"] == "pending"
    return " ".join(product.admin.hold({"id": reply.headers["holdshort-hold"]})["notes"])


def test_each_step_passes_once_on_one_decision(product, origin, admin, unique):
    a, b = order(f"{unique}a"), order(f"{unique}b")
    plan = approved(product, a, b, b)
    origin.assert_untouched()

    assert [make(product, each).status_code for each in (b, a, b)] == [200] * 3

    assert f"outside the plan {plan['id']}: step 1 has already been used" in why_held(product, a)
    assert origin.seen() == [f"POST /orders/{unique}{name}" for name in "bab"]
    (grant,) = admin.get("/v1/grants", hold=plan["id"]).json()["grants"]
    assert (grant["kind"], grant["used"], grant["state"]) == ("plan", 3, "spent")
    assert cli("audit", "replay", "--data-dir", product.data_dir).returncode == 0


def test_anything_else_is_held_as_outside_the_plan_despite_a_grant(product, origin, admin, unique):
    step = order(unique)
    plan = approved(product, step)
    terms = {"agent": plan["agent"], "rule": "orders", "duration": 60, "count": 5}
    grant = admin.post("/v1/grants", **terms).raise_for_status().json()

    assert "outside the plan" in why_held(product, order(unique, qty=100))
    assert "outside the plan" in why_held(product, step | {"method": "DELETE"})
    assert "outside the plan" in why_held(product, step, headers={"Shop-Account": "other"})
    origin.assert_untouched()

    make(product, step).raise_for_status()
    assert make(product, order(f"{unique}-later")).status_code == 200
    admin.post(f"/v1/grants/{grant['id']}/revoke").raise_for_status()


def test_a_hold_outside_a_plan_cannot_begin_a_task(product, origin, admin, unique):
    earlier = admin.hold({"id": make(product, order(f"{unique}a")).headers["holdshort-hold"]})
    approved(product, order(unique))
    hold = admin.hold({"id": make(product, order(f"{unique}b")).headers["holdshort-hold"]})

    refused = product.cli("approve", hold["id"], "--task")

    assert earlier["task"]
    assert hold["task"] is None
    assert "outside its agent's plan" in " ".join(refused.stderr.split())
    assert admin.hold(hold)["state"] == "pending"
    origin.assert_untouched()


def test_tier_2_steps_follow_deletions_flagged_and_named_in_the_headline(product, admin, unique):
    payouts = [{"method": "POST", "url": f"{SHOP}/payouts/{number}"} for number in range(3)]
    deletion = {"method": "DELETE", "url": f"{SHOP}/customers/{unique}"}

    plan = admin.hold(submit(product, order(unique), *payouts, deletion).json())

    _, *steps = plan["preview"]["sections"]
    assert [each["title"][:6] for each in steps] == [f"Step {number}" for number in "52341"]
    flagged = [each["rows"][0]["flag"] == "This step is tier 2." for each in steps[1:]]
    assert flagged == [True, True, True, False]
    first, second = (each["title"].partition(": ")[2] for each in steps[1:3])
    assert plan["summary"].endswith(
        f"4 to send, including at tier 2: {first}; {second}; and 1 more"
    )


def test_the_approver_sees_deletions_first_each_diff_and_no_secret(product, origin, admin, unique):
    origin.answer(f"/products/{unique}", Answer(b'{"price": 10}'))
    secret = "c0rrect-h0rse-Zq8wX3"
    steps = (
        order(unique, qty=3, password=secret) | {"headers": {"Authorization": f"Bearer {secret}"}},
        {"method": "PUT", "url": f"{SHOP}/products/{unique}", "body": {"price": 12}},
        {"method": "DELETE", "url": f"{SHOP}/customers/{unique}"},
    )

    plan = admin.hold(submit(product, *steps, context=f"Signed in with {secret}").json())

    assert (plan["kind"], plan["effect"]) == ("plan", "destroy")
    assert plan["summary"] == "A plan of 3 steps: 1 to delete, 2 to send"
    terms, deletion, ordering, pricing = plan["preview"]["sections"]
    assert [row["label"] for row in terms["rows"]][1:] == ["Checked", "Only the agent's word"]
    assert deletion["title"].startswith("Step 3: DELETE")
    assert json.loads(ordering["rows"][-1]["value"]) == {"qty": 3, "password": "[redacted]"}
    assert {"label": "price", "before": "10", "value": "12", "flag": None} in pricing["rows"]
    assert places_with(secret, product) == []
    assert "Step 3: DELETE" in product.cli("show", plan["id"]).stdout


@pytest.mark.parametrize(("price", "is_sent"), [(10, True), (99, False)])
def test_a_step_passes_only_while_its_preview_is_true(product, origin, unique, price, is_sent):
    origin.answer(f"/products/{unique}", Answer(b'{"price": 10}'))
    step = {"method": "PUT", "url": f"{SHOP}/products/{unique}", "body": {"price": 12}}
    approved(product, step)
    origin.answer(f"/products/{unique}", Answer(b'{"price": %d}' % price))

    make(product, step)

    assert (f"PUT /products/{unique}" in origin.seen()) == is_sent


@pytest.mark.parametrize(("head", "is_sent"), [("a", True), ("b", False)])
def test_a_step_passes_only_while_its_pinned_facts_hold(product, origin, unique, head, is_sent):
    names = (f"{unique}-1", f"{unique}-2")
    steps = [{"method": "POST", "url": f"{SHOP}/merges", "body": {"id": each}} for each in names]
    for each in names:
        origin.answer(f"/pulls/{each}", Answer(b'{"head": "a"}'))
    approved(product, *steps)
    for each in names:
        origin.answer(f"/pulls/{each}", Answer(json.dumps({"head": head}).encode()))

    assert [make(product, each).status_code == 200 for each in steps] == [is_sent] * 2
    assert ("POST /merges" in origin.seen()) == is_sent


@pytest.mark.parametrize(("head", "is_sent"), [("a", True), ("b", False)])
def test_a_suggestion_passes_only_while_pinned_facts_hold(
    product, origin, admin, unique, head, is_sent
):
    call = {"method": "POST", "url": f"{SHOP}/merges?{unique}", "body": {"id": unique, "how": "x"}}
    corrected = {"id": unique, "how": "squash"}
    origin.answer(f"/pulls/{unique}", Answer(b'{"head": "a"}'))
    make(product, call)
    rejection = {"reason": "Squash it.", "suggest": json.dumps(corrected)}
    hold = admin.wait_for_hold(unique)
    admin.post(f"/v1/holds/{hold['id']}/reject", **rejection).raise_for_status()
    origin.answer(f"/pulls/{unique}", Answer(json.dumps({"head": head}).encode()))

    assert (make(product, call | {"body": corrected}).status_code == 200) == is_sent


def test_an_earlier_step_for_the_same_path_leaves_the_preview_checked(product, origin, unique):
    origin.answer(f"/products/{unique}", Answer(b'{"price": 10}'))
    step = {"method": "PUT", "url": f"{SHOP}/products/{unique}", "body": {"price": 12}}
    approved(product, {"method": "GET", "url": step["url"]}, step)
    origin.answer(f"/products/{unique}", Answer(b'{"price": 99}'))

    assert "differs from step 2" in why_held(product, step)


@pytest.mark.parametrize(("status", "is_sent"), [(200, True), (401, False)])
def test_a_step_is_held_if_its_count_was_not_shown(product, origin, admin, unique, status, is_sent):
    total, step = b'{"total": 9000}', {"method": "DELETE", "url": f"{SHOP}/lists/{unique}"}
    origin.answer(f"/lists/{unique}", Answer(total, status=status))
    admin.approve(submit(product, step).json(), "Matches ticket 7.").raise_for_status()
    origin.answer(f"/lists/{unique}", Answer(total))

    make(product, step)

    assert (f"DELETE /lists/{unique}" in origin.seen()) == is_sent


def test_a_plan_needs_what_its_strictest_step_needs(product, origin, admin, unique):
    payout = {"method": "POST", "url": f"{SHOP}/payouts/{unique}", "body": {"sum": 5}}
    plan = submit(product, order(unique), payout).json()

    assert admin.approve(plan, reason=None).status_code == 422
    assert admin.approve(plan, "Matches invoice 7.").json()["state"] == "pending"
    why_held(product, order(unique))
    origin.assert_untouched()

    product.person("approver").approve(plan, "Matches invoice 7.").raise_for_status()
    assert [make(product, each).status_code for each in (payout, order(unique))] == [200, 200]


def test_racing_requests_and_a_crash_never_use_a_step_twice(launch):
    product = launch(wait="0s")
    steps = [order(name) for name in "abc"]
    approved(product, *steps)

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda step: make(product, step), steps[:2] * 6))
    product.crash()
    product.start()
    for step in steps * 2:
        make(product, step)

    assert sorted(product.origin.seen()) == [f"POST /orders/{name}" for name in "abc"]


@pytest.mark.parametrize("scope", [{}, {"rule": "orders"}, {"host": "shop.example.com"}])
def test_a_kill_ends_the_steps_that_it_covers_for_good(product, origin, admin, unique, scope):
    approved(product, order(unique), {"method": "POST", "url": f"https://b.example.com/{unique}"})
    admin.kill(reason="Incident", **scope).raise_for_status()

    assert make(product, order(unique)).headers["holdshort-status"] == "killed"
    assert submit(product, order(f"{unique}b")).headers["holdshort-status"] == "killed"
    admin.resume().raise_for_status()

    why_held(product, order(unique))
    origin.assert_untouched()


@pytest.mark.parametrize("way", ["revoke", "revoke its grant", "withdraw"])
def test_no_step_passes_once_the_plan_is_taken_back(product, origin, admin, unique, way):
    plan = approved(product, order(unique))
    (grant,) = admin.get("/v1/grants", hold=plan["id"]).json()["grants"]

    if way == "withdraw":
        Client(product.proxy_url).withdraw(plan["id"])
    else:
        path = f"holds/{plan['id']}" if way == "revoke" else f"grants/{grant['id']}"
        admin.post(f"/v1/{path}/revoke").raise_for_status()

    assert why_held(product, order(unique)) == ""
    origin.assert_untouched()
    assert admin.hold(plan)["state"] in ("revoked", "withdrawn")
    assert admin.get("/v1/grants", hold=plan["id"]).json()["grants"][0]["state"] == "revoked"


def test_a_stricter_policy_or_the_plans_end_wins(launch):
    product = launch(wait="0s", policy="version: 1")

    def load(policy):
        before = product.admin.get("/v1/status").json()["policy_version"]
        product.policy_file.write_text(policy)
        product.process.send_signal(signal.SIGHUP)
        eventually(
            lambda: product.admin.get("/v1/status").json()["policy_version"] != before, "a reload"
        )

    approved(product, *map(order, "abc"))
    load("""
        defaults: {approval_valid: 1s}
        rules:
          - {match: {path: /orders/a}, deny: Closed.}
          - {match: {path: /orders/b}, tier: 2}
          - {match: {path: /orders/c}, approvers: {count: 2}}""")
    assert make(product, order("a")).headers["holdshort-status"] == "denied"
    for name in "bc":
        assert "the policy asks more" in why_held(product, order(name))

    product.admin.wait_for(approved(product, order("d")), state="closed")
    why_held(product, order("d"))
    product.origin.assert_untouched()
    assert cli("audit", "replay", "--data-dir", product.data_dir).returncode == 0


def test_the_same_plan_gets_the_same_hold_and_then_its_rejection(product, admin, unique):
    client = Client(product.proxy_url)
    steps = [Request("POST", f"{SHOP}/orders/{unique}", body={"qty": n}) for n in (1, 2)]

    plan = client.request_approval("Restock", risk="It costs money.", requests=steps)
    assert (plan.kind, plan.state) == ("plan", "pending")
    assert client.request_approval("Restock", risk="It costs money.", requests=steps).id == plan.id
    admin.reject({"id": plan.id}, "Too many.").raise_for_status()

    again = client.request_approval("Order more", risk="There is none.", requests=steps)
    assert (again.id, again.state, again.reason) == (plan.id, "rejected", "Too many.")


@pytest.mark.parametrize(
    ("steps", "more", "said"),
    [
        ([], {}, "The plan has no steps."),
        ([order("a")] * 2001, {}, "2,001 steps, and may have at most 2,000"),
        ([order("a")], {"request": order("a")}, "not both"),
        ([order("a"), {"method": "POST"}], {}, '"requests.1.url" is required'),
        ([order("a") | {"bdy": 1}], {}, 'did you mean "body"'),
        (["POST /orders"], {}, '"requests.0" must be an object'),
        (
            [order("a"), {"method": "DELETE", "url": f"{SHOP}/shop"}],
            {},
            "because of step 2",
        ),
    ],
)
def test_a_bad_plan_is_refused_with_the_cause(product, admin, steps, more, said):
    reply = submit(product, *steps, **more)

    assert reply.is_client_error
    assert said in reply.json()["message"]
    assert admin.holds(state="pending") == []
