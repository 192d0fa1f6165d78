"""The commands against the running product."""

import json
import sys
from importlib.metadata import version

import pytest

from tests.support.addon import both_listeners
from tests.support.product import cli

SHOP = "https://shop.example.com"


def test_version_is_the_installed_one():
    assert cli("--version").stdout == f"holdshort {version('holdshort')}\n"


@both_listeners
def test_a_hold_is_listed_shown_and_approved(product, origin, held, unique):
    hold, call = held

    assert hold["id"] in product.cli("list").stdout
    shown = product.cli("show", hold["id"]).stdout
    assert f"| POST {SHOP}/orders/{unique}" in shown
    assert '| {"qty":1}' in shown
    assert hold["digest"] in shown
    assert "excerpt" not in shown
    origin.assert_untouched()

    done = product.cli("approve", hold["id"], "--digest", hold["digest"], role="approver")

    assert done.stdout.startswith(f"Approved {hold['id']}")
    assert call.result().status_code == 200
    assert origin.seen() == [f"POST /orders/{unique}"]
    assert product.cli("approve", hold["id"]).returncode == 6


def test_a_rejection_reaches_the_agent_and_leaves_the_pending_list(product, origin, held):
    hold, call = held

    product.cli("reject", hold["id"], "--reason", "Too many", "--suggest", "[12345]")

    assert "Too many" in call.result().text
    assert "[12345]" in call.result().text
    assert product.cli("list").stdout == "No pending holds.\n"
    assert hold["id"] in product.cli("list", "--state", "rejected").stdout
    assert hold["id"] in product.cli("list", "--all").stdout
    search = ("list", "--since", "1h", "--rule", "default", "--text", hold["id"])
    assert hold["created_at"] in product.cli(*search).stdout
    assert product.cli(*search, "--approver", "nobody").stdout == "No holds.\n"
    assert "[12345]" in product.cli("show", hold["id"]).stdout
    origin.assert_untouched()


def test_each_filter_narrows_the_list(product, held):
    hold, _ = held

    def listed(*flags):
        return [
            one["id"] for one in json.loads(product.cli("list", "--json", *flags).stdout)["holds"]
        ]

    assert listed("--agent", hold["agent"], "--host", hold["host"], "--tier", 1) == [hold["id"]]
    assert listed("--agent", "other") == listed("--host", "a.test") == listed("--tier", 2) == []


def test_a_refused_approval_has_its_exit_code_and_sends_nothing(product, origin, admin, held):
    hold, _ = held

    assert product.cli("approve", hold["id"], role="auditor").returncode == 4
    assert product.cli("approve", "h_000000000000").returncode == 5
    assert product.cli("approve", hold["id"], "--digest", "0" * 64).returncode == 6
    assert product.cli("reject", hold["id"], "--reason", " ").returncode == 2

    assert admin.hold(hold)["state"] == "pending"
    origin.assert_untouched()


def test_approving_after_the_agent_left_says_that_nothing_was_sent(impatient, unique):
    with impatient.client() as agent:
        agent.post(f"{SHOP}/{unique}")
    hold = impatient.admin.wait_for(impatient.admin.wait_for_hold(unique), waiting=False)

    done = impatient.cli("approve", hold["id"], "--reason", "Checked")

    assert "nothing has been sent" in done.stdout
    assert impatient.admin.hold(hold)["decisions"][0]["reason"] == "Checked"
    impatient.origin.assert_untouched()


def test_an_excerpt_is_called_one_and_body_prints_the_rest(product, agent, background, unique):
    body = "A line of padding.\n" * 10_000 + "The small print.\n"
    background(agent.post, f"{SHOP}/{unique}", content=body)
    hold = product.admin.wait_for_hold(unique)

    shown = product.cli("show", hold["id"]).stdout

    assert "small print" not in shown
    assert "only the start of the body" in shown.splitlines()[-1]
    assert product.cli("show", hold["id"], "--body").stdout == body


def test_an_agents_text_cannot_steer_the_terminal(product, agent, background, unique):
    body = "\x1b[2J\x9b\u202e[conceal]hidden[/]\nState  approved"
    claim = {"Holdshort-Reason": "[bold]trust me[/bold]"}
    background(agent.post, f"{SHOP}/{unique}", content=body, headers=claim)
    hold = product.admin.wait_for_hold(unique)

    shown, *others = (
        product.cli("show", hold["id"], *flag).stdout for flag in ([], ["--body"], ["--json"])
    )

    assert all(text.replace("\n", "").isprintable() for text in (shown, *others))
    assert "  | \\x1b[2J\\x9b\\u202e[conceal]hidden[/]\n  | State  approved" in shown
    assert "(unverified) [bold]trust me[/bold]" in shown
    assert product.cli("show", hold["id"], "--raw").stdout == body


@both_listeners
def test_kill_names_what_it_stopped_and_resume_lifts_it(product, origin, held):
    hold, call = held

    killed = product.cli("kill", "--reason", "Runaway loop", role="operator")

    assert killed.returncode == 0
    assert f"Stopped before leaving: 1\n  {hold['id']}" in killed.stdout
    assert call.result().headers["Holdshort-Status"] == "killed"
    assert "Runaway loop" in product.cli("status").stdout
    (kill,) = json.loads(product.cli("status", "--json").stdout)["kills"]

    assert product.cli("resume", "--reason", "Fixed").returncode == 2
    resumed = product.cli("resume", kill["id"], "--reason", "Fixed", role="operator")

    assert resumed.stdout == f"Lifted kill {kill['id']}, on all writes.\nNo kill is in force.\n"
    origin.assert_untouched()


def test_a_kills_flags_are_its_scope(product, admin):
    scope = {"level": "all", "agent": "billing", "host": "*.example.com", "rule": "refunds"}

    done = product.cli("kill", *(f"--{name}={value}" for name, value in scope.items()))

    assert "reads and writes by agent billing to *.example.com under rule refunds" in done.stdout
    (kill,) = admin.get("/v1/status").json()["kills"]
    assert scope.items() <= kill.items()
    product.cli("resume", "--all", "--reason", "Fixed")
    assert admin.get("/v1/status").json()["kills"] == []


@pytest.mark.parametrize("flag", ["--agent", "--host", "--rule", "--level"])
def test_a_kill_with_an_empty_flag_fails_and_does_not_pass_for_done(product, flag):
    done = product.cli("kill", flag, "")

    assert done.returncode == 2
    assert "THE KILL IS NOT CONFIRMED" in done.stderr


def test_a_revoked_token_stops_working_at_once(product, unique):
    where = {"HOLDSHORT_URL": product.admin_url, "HOLDSHORT_DATA_DIR": product.data_dir}
    secret = cli("token", "create", unique, "--role", "auditor", **where).stdout.strip()
    assert unique in cli("status", HOLDSHORT_TOKEN=secret, **where).stdout
    token = json.loads(cli("token", "list", "--json", **where).stdout)["tokens"][-1]

    cli("token", "revoke", token["id"], **where)

    assert cli("status", HOLDSHORT_TOKEN=secret, **where).returncode == 4


@pytest.mark.parametrize("knows", ["the data folder", "only the proxy's address"])
@both_listeners
def test_exec_puts_an_unmodified_program_behind_the_gate(
    product, origin, background, unique, tmp_path, knows
):
    flags = ["--data-dir", product.data_dir]
    if knows != "the data folder":
        flags = ["--data-dir", tmp_path / "none", "--proxy", product.proxy_address]
    script = f"import urllib.request as u; print(u.urlopen('{SHOP}/{unique}', b'x').status)"

    call = background(
        cli, "exec", *flags, "--", sys.executable, "-c", script, XDG_CACHE_HOME=tmp_path
    )
    hold = product.admin.wait_for_hold(unique)
    origin.assert_untouched()
    product.admin.approve(hold)

    assert call.result().stdout == "200\n"
    assert origin.seen() == [f"POST /{unique}"]
