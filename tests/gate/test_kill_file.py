import pytest

from holdshort.gate.kill_file import parse
from holdshort.holds.kills import Level, Scope


@pytest.mark.parametrize(
    ("content", "scope"),
    [
        (b"", Scope()),
        (b"ALL\r\n", Scope(Level.ALL)),
        ("all".encode("utf-16"), Scope(Level.ALL)),
        (b"\xef\xbb\xbflevel: all\r\nagent: 007\r\n", Scope(Level.ALL, agent="007")),
        (b'{"host": "*.Example.COM.", "rule": "a.b"}', Scope(host="*.example.com", rule="a.b")),
        (b'host: "*-API.example.com"', Scope(host="*-api.example.com")),
        (b"runaway agent, see the incident channel", Scope()),
        (b"agnet: billing", Scope()),
        (b"agent: billing\nlevle: all", Scope(Level.ALL)),
        (b"agent: [a, b]", Scope()),
        (b"agent:", Scope()),
        (b"agent: a\nagent: b", Scope()),
        (b"host: https://example.com/", Scope()),
        (b"\x00\xff{[" * 500, Scope()),
        (b"[" * 4000, Scope()),
        (b"{level: all, agent: billing, rule: misspelt}", Scope(Level.ALL, agent="billing")),
        (b"reason: " + b"x" * 4077 + b"\nagent: bill", Scope()),
        (b'{agent: "*", host: "*", rule: a.b}', Scope(rule="a.b")),
        (b'{agent: billing, reason: "\\ud800"}', Scope()),
    ],
    ids=range(19),
)
def test_any_content_kills_and_what_is_not_understood_widens_the_kill(content, scope):
    assert parse(content, lambda rule: rule == "a.b")[0] == scope


def test_a_wildcard_for_part_of_a_label_kills_only_the_hosts_that_it_names():
    scope, _ = parse(b'host: "*-api.example.com"', lambda rule: True)
    hosts = ["eu-api.example.com", "a.eu-api.example.com", "api.example.com"]

    assert [host for host in hosts if scope.overlaps("agent", "rule", host)] == hosts[:1]
