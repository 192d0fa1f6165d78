import json

import pytest

READ = '{"method": "GET", "url": "https://shop.example.com/é", "tier": 2, "agent": 7}'
WRITE = '{"method": "post", "url": "https://shop.example.com/", "headers": null, "body": {"a": 1}}'
PASSES = {"tier": 0, "effect": "read", "rule": "default"}
HELD = {"tier": 1, "effect": "write", "rule": "default"}


def test_curls_flags_give_the_verdict_and_its_summary(tool):
    ran = tool(
        "explain", "https://api.stripe.com/v1/payouts", "-d", "amount=4900", "-d", "currency=usd"
    )

    assert "POST https://api.stripe.com/v1/payouts" in ran.out
    assert "tier 2" in ran.out
    assert "49.00 USD" in ran.out


def test_a_body_from_a_file_is_read_by_its_lens(tool):
    flags = ("-H", "Content-Type: application/json", "-d", "@q.json", "--json")
    files = {"q.json": '{"query": "mutation { wipe }"}'}

    ran = tool("explain", "https://api.github.com/graphql", *flags, files=files)

    assert json.loads(ran.out)["operations"] == ["mutation.wipe"]


def test_credentials_are_left_out_and_text_is_inert(tool):
    policy = "rules: [{tier: 1, summary: 'Say {body.text}'}]"
    url = "https://me:hunter2@api.telegram.org/bot1:hunter2hunter2/sendMessage?api_key=hunter2x"
    flags = (
        "-H",
        "Authorization: Bearer swordfish0123456789",
        "-d",
        "text=%1b[2J swordfish0123456789",
    )

    ran = tool("explain", url, *flags, "--policy", "p.yaml", files={"p.yaml": policy})

    assert "Say " in ran.out
    assert not any(text in ran.out for text in ("hunter2", "swordfish", "\x1b"))


@pytest.mark.parametrize(
    "bad",
    [
        b'{"url": "hunter2',
        b"[]",
        b'{"url": "https://a.example.com/"}',
        b'{"method": "GET", "url": "hunter2"}',
        b'{"method": "GET", "url": "https://a.example.com/", "headers": "hunter2"}',
        b'{"method": "GET", "url": "https://a.example.com/\xff"}',
        b"[" * 5000,
    ],
    ids=range(7),
)
def test_a_bad_line_is_reported_in_its_place(tool, bad):
    ran = tool(
        "explain", "--jsonl", "-", stdin=b"\n".join([READ.encode(), bad, b"", WRITE.encode()])
    )

    first, second, third, fourth = ran.out.splitlines()
    assert (json.loads(first), third, json.loads(fourth)) == (PASSES, "", HELD)
    assert (ran.code, json.loads(second)["line"]) == (1, 2)
    assert "line 2" in ran.err
    assert "hunter2" not in ran.out + ran.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_saved_on_windows_mean_the_same(tool, encoding):
    ran = tool("explain", "--jsonl", "r", files={"r": f"{READ}\r\n{WRITE}\r\n".encode(encoding)})

    assert (ran.code, [json.loads(line) for line in ran.out.splitlines()]) == (0, [PASSES, HELD])


def test_a_utf_16_file_that_was_cut_short_gets_a_message_naming_the_cause(tool):
    ran = tool("explain", "--jsonl", "r", files={"r": f"{READ}\r\n".encode("utf-16")[:-1]})

    assert (ran.code, "r is not UTF-16" in ran.err) == (1, True)


def test_the_agent_is_the_one_named(tool):
    files = {"p.yaml": "rules: [{match: {agent: intern}, deny: Not you.}]", "r": READ}

    ran = tool("explain", "--jsonl", "r", "--policy", "p.yaml", "--agent", "intern", files=files)

    assert json.loads(ran.out)["tier"] == "deny"
