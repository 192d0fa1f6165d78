import orjson
import pytest

from holdshort.policy.loader import load_policy
from holdshort.policy.schema.approvers import Requirement
from holdshort.policy.schema.document import PolicyError
from holdshort.request.http import Request

TOOLS = """
packs: {mcp: {at: [tools.example.com/mcp]}}
rules:
  - {match: {tool: pay}, approvers: {group: finance, count: 2}}
  - {match: {tool: refund}, approvers: {group: finance}}
  - {match: {tool: erase}, tier: 2}
  - {match: {tool: invite}, approvers: {group: security}}
  - {match: {tool: publish}, approvers: {count: 3}}
  - match: {tool: sweep}
    tier: 0
    approvers: {group: finance, count: 2}
    preview: {count: size(args.ids), above: {count: 10}}
"""
FINANCE = Requirement("finance", 2)


@pytest.fixture
def policy(tmp_path):
    def load(text):
        (tmp_path / "policy.yaml").write_text(text)
        return load_policy(tmp_path / "policy.yaml")

    return load


def post(path, body=b"", host="tools.example.com", method="POST"):
    return Request(method, "https", host, 443, path, (("content-type", "application/json"),), body)


@pytest.mark.parametrize(
    ("tools", "asked"),
    [
        ("refund pay", [FINANCE]),
        ("erase pay", [FINANCE]),
        ("erase sweep", [FINANCE]),
        ("invite pay", [FINANCE, Requirement("security")]),
        ("pay publish", [Requirement(None, 3), FINANCE]),
    ],
)
def test_a_batch_needs_what_each_of_its_parts_needs(policy, tools, asked):
    calls = [
        {"jsonrpc": "2.0", "id": at, "method": "tools/call", "params": {"name": name}}
        for at, name in enumerate(tools.split())
    ]

    for batch in (calls, calls[::-1]):
        assert list(policy(TOOLS).judge(post("/mcp", orjson.dumps(batch)), "a").approvers) == asked


@pytest.mark.parametrize("path", ["/payouts", "/PAYOUTS", "/x/../payouts", "/%70ayouts"])
def test_no_respelling_of_a_path_escapes_the_approvers(policy, path):
    rules = """rules:
      - {match: {path: /payouts}, approvers: {group: finance, count: 2}}
      - {tier: 2}"""

    assert policy(rules).judge(post(path), "agent").approvers == (FINANCE,)


def test_a_spent_budget_asks_those_whom_the_next_rule_would(policy):
    rules = """rules:
      - {name: small, when: size(body) == 0, tier: 0, budget: {limit: 1, per: 1h}}
      - {approvers: {group: finance, count: 2}}"""

    assert policy(rules).judge(post("/", b"{}"), "a", spent={"small"}).approvers == (FINANCE,)


def test_naming_approvers_holds_no_read(policy):
    assert policy("rules: [{approvers: {count: 2}}]").judge(post("/", method="GET"), "a").passes


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ("tier: 0, approvers: {count: 2}", "for a rule that holds"),
        ("deny: Never do this., escalate: {after: 1m, to: leads}", "for a rule that holds"),
        ("approvers: {count: 0}", "count"),
        ("approvers: {count: true}", "count"),
        ("approvers: {group: [a, b]}", "must be text"),
        ("approvers: {group: 'a, b'}", "no token can be in group"),
        ("approvers: {grup: a}", 'did you mean "group"'),
        ("approvers: {group: a}, escalate: {after: 1m, to: a}", "another group"),
        ("escalate: {to: leads}", "after"),
    ],
)
def test_a_setting_that_could_not_be_enforced_is_refused(policy, keys, complaint):
    with pytest.raises(PolicyError, match=complaint):
        policy(f"rules: [{{{keys}}}]")
