"""Company sign-in in Chromium, between the real product and a real provider."""

import json
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.company import SECRET, Company, employee
from tests.support.fleet import Serve
from tests.support.inbox import SHOP, Inbox
from tests.support.origin import Origin
from tests.support.product import Product, cli

RULES = [{"name": "payouts", "match": {"method": "POST"}, "approvers": {"group": "finance"}}]


@pytest.fixture(scope="module")
def company():
    with Company() as company:
        yield company


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory, company):
    folder = tmp_path_factory.mktemp("company")
    (folder / "client-secret").write_text(SECRET)
    policy = json.dumps({"signin": company.signin(), "rules": RULES})
    with Origin() as origin, Product(folder, origin, policy=policy, wait="0s") as product:
        company.reset(product.admin_url + "/")
        yield product


def log_in(desk, subject, button="Sign in"):
    desk.button("Continue with 127.0.0.1").click()
    desk.page.get_by_label("Login").fill(subject)
    desk.button(button).click()


def test_a_link_to_a_hold_survives_sign_in_and_its_approval_sends(inbox, product, company):
    company.hire("u1", employee("treasurer", "treasury"))
    with product.client() as agent:
        agent.post(f"{SHOP}/payouts", content="amount=1")
        hold, desk = product.admin.wait_for_hold(), inbox()
        link = f"{product.admin_url}/#/holds/{hold['id']}"

        desk.page.goto(link)
        log_in(desk, "u1")

        expect(desk.hold).to_contain_text(hold["digest"])
        assert desk.page.url == link
        assert desk.page.evaluate("sessionStorage.length") == 0
        desk.decision.get_by_role("button", name="Approve").first.click()
        approved = product.admin.wait_for(hold, state="approved")
        agent.post(f"{SHOP}/payouts", content="amount=1")

    assert [request.body for request in product.origin.requests] == [b"amount=1"]
    assert [each["person"] for each in approved["decisions"]] == ["treasurer@example.com"]
    (sent,) = (each.post_data_json for each in desk.requests if each.url.endswith("/finish"))
    kept = product.stdout() + product.stderr() + json.dumps(product.audit())
    assert not [
        secret for secret in (SECRET, sent["code"], sent["attempt"], "eyJ") if secret in kept
    ]


def test_a_refusal_says_why_and_keeps_the_link(inbox, product, company):
    company.hire("u2", employee("visitor", "chess club"))
    desk, link = inbox(), f"{product.admin_url}/#//other.example.com"
    alert = desk.page.get_by_role("alert").first

    desk.page.goto(f"{product.admin_url}/?code=planted&state=planted")
    expect(alert).to_contain_text("not begun in this tab")
    desk.page.goto(link)
    log_in(desk, "u2", "Cancel")
    expect(alert).to_contain_text("did not sign you in: access_denied")
    log_in(desk, "u2")

    expect(alert).to_contain_text('none of the groups in your "groups" claim has a role')
    assert desk.page.url == link


def test_serve_signs_in_over_postgresql_with_the_secret_in_a_variable(
    browser, product, company, database, tmp_path
):
    signin = company.signin(client_secret={"env": "OIDC_SECRET"})
    serve = Serve(
        tmp_path / "serve", product.origin, database, policy=json.dumps({"signin": signin})
    )
    with pytest.raises(AssertionError, match="OIDC_SECRET is missing"):
        serve.start()

    with ExitStack() as cleanup:
        cleanup.push(serve.start(OIDC_SECRET=SECRET))
        cleanup.callback(company.reset, product.admin_url + "/")
        company.reset(serve.admin_url + "/")
        company.hire("u4", employee("oncall", "staff", "sre"))
        desk = Inbox(browser, serve.admin_url)
        cleanup.callback(desk.page.context.close)

        desk.page.goto(serve.admin_url)
        log_in(desk, "u4")

        expect(desk.banner).to_contain_text("Live.")
        desk.button("oncall@example.com Account").click()
        expect(desk.dialog).to_contain_text("is an approver and an operator.")


def test_the_command_line_takes_a_jwt_until_its_account_is_blocked(product, company):
    company.hire("u3", employee("oncall", "sre"))
    jwt, here = company.access_token("u3"), ("--data-dir", product.data_dir)

    def kill():
        return cli("kill", HOLDSHORT_URL=product.admin_url, HOLDSHORT_TOKEN=jwt)

    assert kill().returncode == 0
    listed = json.loads(cli("account", "list", "--json", *here).stdout)["accounts"]
    (account,) = (each["id"] for each in listed if each["subject"] == "u3")
    assert "oncall@example.com is blocked" in cli("account", "block", account, *here).stdout
    assert "is blocked" in kill().stderr
    cli("account", "unblock", account, *here)
    assert kill().returncode == 0
    assert "oncall@example.com" in cli("account", "list", *here).stdout
    assert "is forgotten" in cli("account", "forget", account, *here).stdout
    assert "There is no account" in cli("account", "block", account, *here).stderr
    assert jwt.split(".")[2] not in product.stdout() + json.dumps(product.audit())
