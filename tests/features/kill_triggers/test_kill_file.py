import pytest

from holdshort.core.kills.kills import KillScope, Level
from holdshort.features.kill_triggers.kill_file import parse


@pytest.mark.parametrize(
    ("content", "scope"),
    [
        (b"", KillScope()),
        (b"ALL\r\n", KillScope(Level.ALL)),
        ("all".encode("utf-16"), KillScope(Level.ALL)),
        (b"\xef\xbb\xbflevel: all\r\nagent: 007\r\n", KillScope(Level.ALL, agent="007")),
        (b'{"host": "*.Example.COM.", "rule": "a.b"}', KillScope(host="*.example.com", rule="a.b")),
        (b'host: "*-API.example.com"', KillScope(host="*-api.example.com")),
        (b"runaway agent, see the incident channel", KillScope()),
        (b"agnet: billing", KillScope()),
        (b"agent: billing\nlevle: all", KillScope(Level.ALL)),
        (b"agent: [a, b]", KillScope()),
        (b"agent:", KillScope()),
        (b"agent: a\nagent: b", KillScope()),
        (b"host: https://example.com/", KillScope()),
        (b"\x00\xff{[" * 500, KillScope()),
        (b"[" * 4000, KillScope()),
        (b"{level: all, agent: billing, rule: misspelt}", KillScope(Level.ALL, agent="billing")),
        (b"reason: " + b"x" * 4077 + b"\nagent: bill", KillScope()),
        (b'{agent: "*", host: "*", rule: a.b}', KillScope(rule="a.b")),
        (b'{agent: billing, reason: "\\ud800"}', KillScope()),
    ],
    ids=range(19),
)
def test_any_content_kills_and_what_is_not_understood_widens_the_kill(content, scope):
    assert parse(content, lambda rule: rule == "a.b")[0] == scope


def test_a_wildcard_for_part_of_a_label_kills_only_the_hosts_that_it_names():
    scope, _ = parse(b'host: "*-api.example.com"', lambda rule: True)
    hosts = ["eu-api.example.com", "a.eu-api.example.com", "api.example.com"]

    assert [host for host in hosts if scope.overlaps("agent", "rule", host)] == hosts[:1]
