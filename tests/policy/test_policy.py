from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holdshort.policy.loader import load_policy
from holdshort.request.http import DEFAULT_PORTS, Request

RULES = """\
rules:
  - {name: search, match: {host: shop.test, method: POST, path: /search}, tier: 0, effect: read}
  - {name: notes, match: {host: shop.test, method: POST, path: "/notes/**"}, tier: 0}
  - {name: payouts, match: {host: shop.test, method: POST, path: "/payouts/{id}"}, tier: 2}
  - {name: keep, match: {host: shop.test, method: DELETE, path: /customers/all}, deny: Never.}
  - {name: export, match: {host: shop.test, path: "/projects/{id}/export"}, tier: 1}
  - {name: project, match: {host: shop.test, method: GET, path: "/projects/{id}"}, tier: 0}
  - {name: mail, match: {host: shop.test, path: ["/to/a@b.test", "/café", "/a%20b"]}, tier: 0}
  - {name: ping, match: {host: shop.test, path: /ping}, effect: send}
  - {name: intern, match: {agent: [intern, 7]}, deny: Not you.}
"""


@pytest.fixture(scope="module")
def policy(load):
    return load(RULES)


def judge(policy, method, target, origin="https://shop.test", agent="bot"):
    url = urlsplit(origin)
    port = url.port or DEFAULT_PORTS[url.scheme]
    return policy.judge(Request(method, url.scheme, url.hostname, port, target), agent)


def outcome(verdict):
    return verdict.tier, verdict.effect, verdict.rule


@pytest.mark.parametrize(
    ("method", "tier", "effect"),
    [
        *[(method, 0, "read") for method in ("GET", "HEAD", "OPTIONS")],
        *[(method, 1, "write") for method in ("POST", "PUT", "TRACE", "PURGE", "get", "Head")],
        *[(method, 1, "destroy") for method in ("DELETE", "delete")],
    ],
)
def test_by_default_only_upper_case_reads_pass(policy, method, tier, effect):
    for each in (policy, load_policy(None)):
        assert outcome(judge(each, method, "/other")) == (tier, effect, "default")


def test_a_tier_0_post_is_a_read_only_if_the_rule_says_so(policy):
    assert judge(policy, "POST", "/search?q=/../a").is_read
    assert outcome(judge(policy, "POST", "/notes/1")) == (0, "write", "notes")


def test_a_rule_inherits_what_it_omits(policy):
    assert outcome(judge(policy, "GET", "/ping")) == (0, "send", "ping")
    assert outcome(judge(policy, "PUT", "/ping")) == (1, "send", "ping")
    assert outcome(judge(policy, "GET", "/projects/1/export")) == (1, "read", "export")


def test_the_first_rule_to_match_decides(policy):
    assert judge(policy, "POST", "/search", agent="intern").rule == "search"
    assert judge(policy, "GET", "/", agent="intern").denial == "Not you."
    assert judge(policy, "GET", "/", agent="7").tier == 2


@pytest.mark.parametrize(
    "target",
    [
        *("/%63ustomers/all", "/%2563ustomers/all", "/customers%2Fall", "/customers%252fall"),
        *("/x/../customers/all", "/x/%2e%2E/customers/./all", "/../customers/all"),
        *("//customers///all", "/customers\\all", "/customers%5Call", "/CUSTOMERS/All"),
        *("/customers;v=1/all", "/x/..;/customers/all", "/customers/all;a/b"),
        *("/customers/all#x", "/customers/all%00.png", "/cu%C5%BFtomers/all"),
        # Each is reached by only one order of the steps.
        *("/customers/x//../all", "/customers//../all", "/a%2Fb/../customers/all"),
    ],
)
def test_no_reading_of_a_path_escapes_a_denial(policy, target):
    verdict = judge(policy, "DELETE", target)
    assert verdict.denial == "Never."
    assert verdict.notes[0].startswith("Judged as read by an origin that")


@pytest.mark.parametrize("target", ["/notes/../x", "/notes/..%2Fx", "/SEARCH", "/%73earch"])
def test_a_rule_lowers_a_tier_only_if_every_reading_matches_it(policy, target):
    assert judge(policy, "POST", target).tier == 1


def test_a_method_in_another_case_is_raised_and_never_lowered(policy):
    assert judge(policy, "post", "/payouts/1").tier == 2
    assert judge(policy, "post", "/search").tier == 1


def test_a_respelling_keeps_the_rules_name_for_kills(load):
    policy = load("rules: [{name: mail, match: {path: /mail}, effect: send}]")
    assert outcome(judge(policy, "POST", "/%6Dail")) == (1, "send", "mail")


@pytest.mark.parametrize(
    ("method", "target", "rule"),
    [
        ("GET", "/projects/group%2Fname", "project"),
        ("GET", "/@scope%2fpackage", "default"),
        ("OPTIONS", "*", "default"),
        ("POST", "/search/", "search"),
        ("POST", "/notes/.a/b%2Fc;d", "notes"),
        *[("POST", path, "mail") for path in ("/to/a%40b.test", "/caf%C3%A9", "/a%20b")],
    ],
)
def test_ordinary_spellings_pass_without_a_note(policy, method, target, rule):
    verdict = judge(policy, method, target)
    assert (verdict.tier, verdict.rule, verdict.notes) == (0, rule, ())


def test_an_encoded_slash_cannot_smuggle_a_gated_path_into_a_placeholder(policy):
    assert judge(policy, "GET", "/projects/1%2Fexport").rule == "export"


def test_a_path_with_too_many_readings_is_denied_only_where_paths_matter(policy):
    target = "/%" + "25" * 2000 + "41"
    assert "too many ways" in judge(policy, "GET", target).denial
    assert judge(policy, "GET", target, "https://other.test").is_read


@st.composite
def respellings(draw, path):
    text = ""
    for char in path:
        if char == "/":
            text += draw(st.sampled_from(["/", "//", "/./", "/x/../", "/%2e/"]))
        else:
            text += draw(st.sampled_from([char, char.upper(), f"%{ord(char):02x}"]))
    return text + draw(st.sampled_from(["", "/", "//", ";a=1", "/.", "?a=b"]))


@given(respellings("/customers/all"), respellings("/payouts/1"))
def test_no_respelling_lowers_a_verdict(policy, denied, gated):
    assert judge(policy, "DELETE", denied).denial == "Never."
    assert outcome(judge(policy, "POST", gated)) == (2, "write", "payouts")


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        ("API.Example.com.", ["api.example.com", "api.example.com:81"], ["a.api.example.com"]),
        ("*.example.com", ["a.example.com", "a.b.example.com"], ["example.com", "aexample.com"]),
        (
            "*-API.example.com",
            ["eu-api.example.com", "us-east-1-api.example.com:81"],
            ["a.eu-api.example.com", "api.example.com", "-api.example.com", "eu-api.a.example.com"],
        ),
        (
            "api-*.example.com",
            ["api-eu.example.com", "api-us-1.example.com"],
            ["api-a.b.example.com", "a.api-eu.example.com", "api-.example.com", "api.example.com"],
        ),
        ("example.com:443", ["example.com"], ["example.com:444"]),
        ("*:8443", ["a.test:8443"], ["a.test"]),
        ("[2001:DB8:0::1]:81", ["[2001:db8::1]:81", "[2001:db8::0:1]:81"], ["[2001:db8::1]"]),
        ("::1", ["[::1]:81"], ["[::2]"]),
        ("192.0.2.1", ["192.0.513", "0xc0000201", "[::ffff:192.0.2.1]"], ["192.0.2.10"]),
        ("faß.de", ["xn--fa-hia.de"], ["fass.de"]),
        ("*-a_b.☃.example", ["c-a_b.xn--n3h.example"], ["c-a_b.example"]),
        ("*.straße.example", ["a.xn--strae-oqa.example"], ["a.strasse.example"]),
    ],
)
def test_host_patterns_match_every_spelling_of_their_hosts(load, pattern, matching, others):
    policy = load(f'rules: [{{match: {{host: "{pattern}"}}, tier: 1}}]')
    held = [host for host in matching + others if judge(policy, "GET", "/", f"https://{host}").tier]
    assert held == matching
