"""`holdshort report`, run in this process on a store with a made-up past."""

import asyncio
import re
import sys
from html.parser import HTMLParser

import pytest

from holdshort.audit import chain
from holdshort.cli.main import main
from holdshort.core.kills import kills
from holdshort.features.fleet import nodes
from holdshort.features.grants import standing
from holdshort.features.oversight import events
from holdshort.policy.loader import load_policy
from tests.support import stores
from tests.support.desk import person
from tests.support.history import DAY, History
from tests.support.tampering import unguarded

NOW = 1_767_225_600.0  # 2026-01-01
HOSTILE = '</td><script>alert(1)</script><img src=x onerror="y"> {{ 7 * 7 }} \u202egnp\x1b[2J'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.attributes, self._words = html, set(), set(), []
        self.feed(html)
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        if self.lasttag != "style":
            self._words.append(data)


@pytest.fixture
def happen(tmp_path, store_kind):
    """`happen(story)` writes what the story does, as of ten days before NOW."""

    async def write(story):
        store = stores.open_in(tmp_path, clock=lambda: NOW - 10 * DAY)
        await store.write(lambda tx: story(History(tx)))
        await store.close()

    asyncio.run(write(lambda past: None))
    return lambda story: asyncio.run(write(story))


@pytest.fixture
def report(tmp_path, happen, monkeypatch, capfd):
    def run(*flags, exits=0):
        command = ["holdshort", "report", "--data-dir", tmp_path, "--until", "2026-01-01", *flags]
        monkeypatch.setenv("HOLDSHORT_STORE", stores.url_for(tmp_path) or "")
        monkeypatch.setattr(sys, "argv", list(map(str, command)))
        with pytest.raises(SystemExit) as ended:
            main()
        out, run.stderr = capfd.readouterr()
        assert ended.value.code == exits, run.stderr
        return Page(out)

    return run


def tamper(folder, script):
    with unguarded(folder) as db:
        for statement in script.split(";"):
            db.execute(statement)


def test_an_empty_store_gives_a_page_that_claims_nothing(report):
    text = report().text
    assert "2025-12-02 00:00:00 to 2026-01-01 00:00:00 UTC" in text
    assert "The audit log is empty, so it proves nothing." in text
    assert "makes no claim of compliance" in text
    assert "No drill had been held" in text


def test_it_holds_the_periods_decisions_kills_and_drills_and_no_others(happen, report):
    def story(past):
        past.now -= 60 * DAY
        past.decide(past.hold(summary="Long ago"), "approver-1")
        past.kill("An old one", lasts=60)
        past.now += 60 * DAY
        past.decide(past.hold("payouts", tier=2, summary="Pay 40 EUR"), "approver-1", reads=12)
        past.decide(past.hold(summary="Order 9"), "approver-2", approve=False, reason="Too many.")
        past.kill("Practice", drill=True, lasts=120, agent="buyer")
        past.kill("It loops", host="a.test")
        past.calls(10, shadowed=3)

    happen(story)
    text = report().text
    assert "1 hold at tier 1, 1 hold at tier 2." in text
    assert re.search(r"Refusals.*approver-2 Rejected after 5 s Order 9 .*Too many.*at tier 2", text)
    assert re.search(r"Approvals at tier 2.*approver-1 Approved after 12 s Pay 40 EUR", text)
    kills, drills = text.partition(" Kills ")[2].split(" Drills ")
    assert re.search(r"It loops Writes, host a.test .* Still in force", kills)
    assert "Practice" not in kills
    assert re.search(
        r"Practice .* 1 approved hold and 0 grants revoked .* After 2 min, by operator-2", drills
    )
    assert "Shadow mode was on. 3 requests" in text
    assert "Long ago" not in text
    assert "An old one" not in text


def test_it_lists_grants_and_counts_the_periods_denials(happen, report, monkeypatch):
    def story(past):
        past.now -= 60 * DAY
        chain.append(past, "request.denied", "buyer", rule="no-drops")
        past.now += 60 * DAY
        for facts in ({"rule": "no-drops"}, {"rule": "no-drops", "count": 1200}, {}):
            chain.append(past, "request.denied", "buyer", **facts)
        terms = {"agent": HOSTILE, "rule": "default", "host": "a.test", "reason": "Restocking."}
        standing.give(past, person("approver-1"), past.policy, **terms, duration=3600, count=20)

    monkeypatch.setattr(events, "_PAGE", 2)
    happen(story)
    page = report()
    assert "Requests no-drops buyer 1,201 Before any rule buyer 1 " in page.text
    assert re.search(
        r"approver-1 .*default , on a.test 0 of 20 Restocking. Expired after 1 h", page.text
    )
    assert "script" not in page.tags


def test_a_revoked_grant_says_when_it_ended_and_who_ended_it(happen, report):
    def story(past):
        terms = {"agent": "buyer", "rule": "default", "host": "a.test", "reason": None}
        standing.give(past, person("approver-1"), past.policy, **terms, duration=14_400, count=20)
        past.now += 300
        past.kill("It loops")

    happen(story)
    text = report().text
    assert re.search(r"0 of 20 Revoked after 5 min, by operator-1 Kill k_\w+ revoked it", text)
    assert "0 approved holds and 1 grant revoked" in text
    assert " 4 h" not in text


def test_a_kill_says_for_how_long_it_had_reached_no_proxy(happen, report):
    def story(past):
        nodes.join(past, nodes.Identity("n_1", "pod-1", nodes.NodeRole.PROXY, None, "1"))
        given_at, past.now = past.now, past.now + 180
        kill = kills.Kill("k_1", kills.KillScope(), kills.KillSource.API, "sre", None, given_at)
        kills.record(past, kill)

    happen(story)
    text = report().text
    assert re.search(r"only after 3 min.* No proxy confirmed it. Not confirmed by pod-1", text)
    assert "Still in force" not in text


def test_all_text_stays_text_and_the_page_loads_nothing(happen, report, tmp_path):
    def story(past):
        hold = past.hold(HOSTILE, summary=HOSTILE, agent=HOSTILE)
        past.decide(hold, HOSTILE, approve=False, reason=HOSTILE)
        past.kill(HOSTILE, agent=HOSTILE, lasts=1)

    happen(story)
    (tmp_path / "policy.yaml").write_text("rules: [{name: <script>, when: body.a == '<img>'}]")
    page = report("--policy", tmp_path / "policy.yaml")
    assert not page.tags & {"script", "img", "link", "iframe", "object"}
    assert not page.attributes & {"src", "onerror", "style"}
    assert not re.search(r"url\(|@import|href=\"[^#]|[\u202e\x1b]", page.html)
    assert HOSTILE.replace("\u202e", r"\u202e").replace("\x1b", r"\x1b") in page.text
    assert "when: body.a == '<img>'" in page.text


def test_an_undecided_canary_reads_as_a_real_hold_and_a_decided_one_only_as_a_leak(
    happen, report, tmp_path
):
    def story(past):
        real = past.hold()
        past.decide(past.canary(real), "approver-1")
        past.canary(real)

    happen(story)
    marked = report().text.partition("Made by")[0]
    tamper(
        tmp_path,
        """UPDATE holds SET fingerprint = id WHERE state = 'pending';
        DELETE FROM canaries WHERE outcome IS NULL""",
    )
    assert report().text.partition("Made by")[0] == marked
    assert "Decisions 0 0 approved" in marked
    assert "Canary leak rate 100% 1 of 1 95% interval: 21% to 100%" in marked
    assert "2 holds at tier 1." in marked
    assert "1,200 chairs" not in marked


@pytest.mark.parametrize("damage", ["replace(event, 'pager', 'phone')", "'not JSON'"])
def test_a_broken_chain_is_in_the_title_and_the_exit_code(happen, report, tmp_path, damage):
    happen(lambda past: past.kill("Practice", lasts=5))
    assert "hashes are intact over 2 events" in report().text
    tamper(tmp_path, f"UPDATE audit SET event = {damage} WHERE seq = 2")

    report("--output", tmp_path / "report.html", exits=1)
    text = Page((tmp_path / "report.html").read_text()).text
    assert text.startswith("BROKEN AUDIT CHAIN")
    assert "Do not rely on this report. The audit chain is broken at event 2" in text
    assert "intact" not in text.lower()
    assert "broken at event 2" in report.stderr


def test_a_long_past_is_counted_in_full_and_says_what_it_does_not_list(happen, report):
    def story(past):
        for number in range(120):
            hold = past.hold(f"rule-{number}", summary="x" * 20_000)
            past.decide(hold, "approver-1", approve=False)

    happen(story)
    page = report()
    assert "0 approved 120 rejected" in page.text
    assert "These are the latest 50 of 120. For the other 70" in page.text
    assert "Of 120, the charts draw the 12 with the most decisions" in page.text
    assert len(page.html) < 300_000


def test_it_says_when_the_inventory_is_not_of_the_policy_that_ran(happen, report, tmp_path):
    policy = tmp_path / "policy.yaml"
    policy.write_text(
        """rules: [{name: payouts, match: {host: "*.bank.test:8443", path: "/pay/{id}"},
        tier: 2, approvers: {group: finance, count: 2}}]"""
    )
    version = load_policy(policy).version
    happen(lambda past: chain.append(past, "policy.loaded", chain.SYSTEM, policy=version))

    assert "This is not the policy that ran." in report().text
    assert f"but {version} ran" in report.stderr
    text = report("--policy", policy).text
    assert "not the policy that ran" not in text
    row = "payouts host: *.bank.test:8443 path: /pay/{id} tier 2 Approvals: 2 from group finance"
    assert row in text


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        (["--since", "soon"], 2, "--since"),
        (["--since", "2026-02-01"], 2, "must be before"),
        (["--since", "2001-01-01"], 2, "1,100 days"),
        (["--until", "0001-01-02"], 2, "before 1970"),
        (["--output", "no/such/folder/report.html"], 1, "Cannot write"),
    ],
)
def test_bad_input_is_named_and_gives_no_page(report, flags, code, words):
    assert report(*flags, exits=code).html == ""
    assert words in report.stderr
