import json

import pytest

SHOP = "https://shop.example.com"
SEARCH = "rules: [{name: search, match: {path: /search}, tier: 0, effect: read}]"
BUDGET = "rules: [{name: few, match: {method: POST}, tier: 0, budget: {limit: 2, per: 1h}}]"


@pytest.fixture
def replay(tool):
    def run(traffic, *flags, policy=SEARCH):
        text = traffic if isinstance(traffic, str) else "\n".join(map(json.dumps, traffic))
        files = {"t": text, "new.yaml": policy, "old.yaml": "version: 1"}
        return tool("replay", "t", "--policy", "new.yaml", *flags, files=files)

    return run


def post(path, **more):
    return {"method": "POST", "url": SHOP + path, **more}


def test_it_shows_the_share_gated_and_what_would_change(replay):
    traffic = [post("/search?api_key=hunter2hunter2"), post("/search"), post("/a"), post("/b")]

    ran = replay(traffic, "--against", "old.yaml")

    assert "2 of 4 requests gated (50.0%)" in ran.out
    assert "4 of 4 requests gated (100.0%)" in ran.out
    assert "2 laxer: tier 1 write (default) -> tier 0 read (search)" in ran.out
    assert "hunter2" not in ran.out


def test_a_budget_fills_and_empties_on_the_traffics_clock(replay):
    times = ["10:00", "10:10", "10:20", "11:05", "11:06"]
    traffic = [post("/a", time=f"2025-01-01T{time}:00Z") for time in times]

    report = json.loads(replay(traffic, "--json", policy=BUDGET).out)

    assert (report["passed"], report["gated"], report["without_time"]) == (3, 2, 0)


def test_without_times_it_says_that_budgets_were_not_simulated(replay):
    ran = replay([post("/a")] * 3, policy=BUDGET)

    assert "3 passed" in ran.out
    assert "budgets were not simulated" in ran.out


def test_a_finding_that_was_redacted_is_not_reported_as_a_change(replay):
    verdict = {"tier": 2, "effect": "expose", "rule": "detector.secret"}

    report = json.loads(replay([post("/search", body="[redacted]", verdict=verdict)], "--json").out)

    assert (report["changed"], report["gated"], report["redacted_findings"]) == (0, 1, 1)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_har_file_is_read_with_its_forms_and_without_what_was_never_sent(replay, indent):
    form = {
        "mimeType": "application/x-www-form-urlencoded",
        "params": [{"name": "q", "value": "1"}],
    }
    requests = [
        post("/a", headers=[{"name": ":authority", "value": "x"}], postData=form),
        post("/a", bodySize=9),
        {"method": "GET", "url": "data:text/plain,x"},
    ]
    har = json.dumps({"log": {"entries": [{"request": each} for each in requests]}}, indent=indent)

    ran = replay(har, "--json", policy="rules: [{when: has(body.q), tier: 0}]")

    report = json.loads(ran.out)
    assert (report["requests"], report["passed"], report["without_body"]) == (2, 1, 1)


def test_a_bad_line_is_named_and_the_rest_are_counted(replay):
    ran = replay([post("/a"), 7, post("/search")])

    assert (ran.code, "line 2" in ran.err, "1 of 2 requests" in ran.out) == (1, True, True)
