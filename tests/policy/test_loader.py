import pytest
from hypothesis import given
from hypothesis import strategies as st

from holdshort.policy.loader import load_policy
from holdshort.policy.schema.document import MAX_BYTES, PolicyError
from holdshort.policy.schema.files import PolicyFile

CLEAN = """\
version: 1
defaults: {wait: 2m, expires: 2d, approval_valid: 90}
rules:
  - name: refunds
    match: {host: shop.test, method: [POST, PUT], path: "/refunds/{id}"}
    tier: 2
  - match: {host: shop.test, method: DELETE}
    deny: Ask at the café.
"""


@pytest.fixture
def problems(load):
    def problems(content):
        with pytest.raises(PolicyError) as caught:
            load(content)
        return [line.partition("policy.yaml")[2] for line in str(caught.value).splitlines()]

    return problems


def test_defaults_are_seconds_and_unnamed_rules_are_named_by_place(load):
    policy = load(CLEAN)
    assert dict(policy.defaults) == {"wait": 120, "expires": 172_800, "approval_valid": 90}
    assert [entry.name for entry in policy.rules.entries] == ["refunds", "rule-2"]


@pytest.mark.parametrize("content", ["version: 1", "rules:\ndefaults:\n"])
def test_a_file_with_no_rules_is_the_default_policy(load, content):
    assert load(content).version == load_policy(None).version
    assert dict(load(content).defaults) == {"wait": None, "expires": 86_400, "approval_valid": 3600}


@pytest.mark.parametrize(
    "content",
    [
        *[CLEAN.encode(c) for c in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")],
        *[CLEAN.replace("\n", end) for end in ("\r\n", "\r", "  # note\n")],
        CLEAN.replace("[POST, PUT]", "[put, Post]").replace("shop.test", "SHOP.Test."),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace("2m", "120s").replace("tier: 2", 'tier: "2"'),
        CLEAN.replace("{host: shop.test, method: [", "&shop {host: shop.test, method: [").replace(
            "{host: shop.test, method: D", "{<<: *shop, path: '/**', method: D"
        ),
    ],
    ids=range(12),
)
def test_other_spellings_of_a_file_mean_the_same(load, content):
    assert load(content).version == load(CLEAN).version


@pytest.mark.parametrize(
    ("old", "new"),
    [("2m", "3m"), ("tier: 2", "tier: 1"), ("PUT", "GET"), ("/ref", "/Ref"), ("Ask", "See")],
)
def test_the_version_follows_the_meaning(load, old, new):
    assert load(CLEAN.replace(old, new)).version != load(CLEAN).version


def test_every_problem_is_listed_with_its_line(problems):
    assert problems(
        "rules:\n"
        "  - name: a\n"
        "    teir: 1\n"
        "  - name: b\n"
        "    tier: 1\n"
        "    tier: 2\n"
        "  - name: b\n"
        "ruels: []\n"
    ) == [
        ':3: unknown key "teir"; did you mean "tier"?',
        ':6: repeated key "tier"; it is also on line 5',
        ':7: repeated rule name "b"; it is also on line 4',
        ':7: rule "b" can never match: its requests go to "b" (line 4); move it up',
        ':8: unknown key "ruels"; did you mean "rules"?',
    ]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        *[(f"tier: {tier}", "must be 0, 1 or 2") for tier in ("3", "true", "1.5", "", "[1]")],
        *[(f"deny: {deny}", "takes the sentence") for deny in ("false", "no", "", '" "')],
        ("effect: destory", 'did you mean "destroy"?'),
        ("when: bdy.amount < 5", 'unknown variable "bdy"; did you mean "body"?'),
        ("match:", '"match" must be a mapping of keys to values, not empty'),
        ("match: {hots: a.test}", 'did you mean "host"?'),
        ("match: {host: }", '"host" must be text, not empty'),
        ("match: {host: []}", "can never match"),
        ("match: {host: *.a.test}", "in quotes"),
        *[
            (f'match: {{host: "{host}"}}', "can never match")
            for host in ("https://a.test", "a.*.test", "a.test:0", "a b", "[::g]", "a..test")
        ],
        *[
            (f'match: {{path: "{path}"}}', "can never match")
            for path in ("a", "/a?b=1", "/a//b", "/a/../b", "/a/%2e")
        ],
        ("match: {path: /a/*}", "write {name} for one segment"),
        ("match: {path: /a/:id}", "write a placeholder as {name}"),
        ('match: {path: "/{a"}', "broken placeholder"),
        ('match: {path: "/{a}{b}"}', "between its placeholders"),
        ('match: {path: "/{a}/{a}"}', "twice"),
        ("match: {path: /a/{id}}", "in quotes"),
        ("match: {method: PSOT}", 'did you mean "POST"?'),
        ("match: {method: GET POST}", "can never match"),
        ('match: {agent: "bot-*"}', "can never match"),
        ("tier: !!python/name:os.system 1", "tags are not supported"),
        ('"\\e[2J": 1', 'unknown key "\\x1b[2J"'),
    ],
)
def test_a_bad_value_is_named_with_its_line(problems, line, complaint):
    (problem,) = problems(f"rules:\n  - name: a\n    {line}\n")
    assert problem.startswith(":3: ")
    assert complaint in problem


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
BAD_FILES = {
    "more than 500,000 values": BOMB,
    ":1: values are nested more than 32 deep": "[" * 100_000,
    "larger than 4 MiB": b"#" * (MAX_BYTES + 1),
    "names no earlier anchor": "rules: &self [*self]",
    ":2: this is not UTF-8": b"version: 1\n# caf\xe9\n",
    ":2: remove the character U+0007": "version: 1\n\a",
    ":3: a second YAML document": "version: 1\n---\nrules: []",
    "no-break space": "version:\xa01\nrules: []",
    "use spaces, not tabs": "rules:\n\t- name: a",
    "the file must be a mapping": "- name: a",
    '"rules" must be a list': "rules: {name: a}",
    '"version" must be 1': "version: 2",
    "is not a duration": "defaults: {wait: soon}",
    "a lifetime of zero": "defaults: {expires: 0s}",
    "not both": "rules: [{tier: 0, deny: Never.}]",
    "names the built-in rule": "rules: [{name: default}]",
    "200,000 combinations": f"rules: [match: {{agent: &a {list(range(500))}, host: *a}}]",
}


@pytest.mark.parametrize("complaint", BAD_FILES)
def test_a_bad_file_is_refused_with_the_cause(problems, complaint):
    assert complaint in problems(BAD_FILES[complaint])[-1]


def test_a_missing_file_is_not_the_default_policy(tmp_path):
    with pytest.raises(PolicyError, match=r"absent\.yaml: cannot read the file: No such file"):
        load_policy(tmp_path / "absent.yaml")


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        ("{}", "{agent: a}"),
        ('{host: "*.a.test"}', '{host: "*.b.a.test"}'),
        ('{host: "*.a.test"}', '{host: "b.a.test:81"}'),
        ('{host: "*.a.test"}', '{host: "*-b.a.test"}'),
        ('{host: "*-b.a.test"}', '{host: "*-c-b.a.test"}'),
        ('{host: "*-b.a.test"}', '{host: "c-b.a.test"}'),
        ('{host: "b-*.a.test"}', '{host: "b-c-*.a.test"}'),
        ("{method: [GET, PROPFIND]}", "{method: propfind}"),
        ('{path: "/a/**"}', '{path: "/a/{id}/**/b"}'),
        ('{path: "/a/{id}"}', '{path: "/a/{id}.json"}'),
    ],
)
def test_a_narrow_rule_must_come_before_a_wide_one(load, problems, wide, narrow):
    (problem,) = problems(f"rules:\n- match: {wide}\n- match: {narrow}")
    assert problem.startswith(':3: rule "rule-2" can never match')
    assert len(load(f"rules:\n- match: {narrow}\n- match: {wide}").rules.entries) == 2


@pytest.mark.parametrize(
    "host", ["*a.test", "a*.test", "*-.test", "a-*", "a.*-b.test", "*-a-*.test", "*-ü.test"]
)
def test_a_wildcard_anywhere_else_in_a_host_is_refused(problems, host):
    (problem,) = problems(f'rules: [{{match: {{host: "{host}"}}}}]')
    assert f'host "{host}" can never match' in problem


def test_two_rules_can_shadow_a_third_between_them(problems):
    (problem,) = problems(
        "rules:\n- match: {path: /a}\n- match: {path: /b}\n- match: {path: [/a, /b]}"
    )
    assert '"rule-1" (line 2) and "rule-2" (line 3)' in problem


@given(st.integers(0, len(CLEAN)), st.text(":{}[]&*!|>%@\"'\\#,-?<\n\t a1\ud7ff", max_size=6))
def test_a_damaged_file_loads_or_gives_a_policy_error(load, at, damage):
    try:
        names = load(CLEAN[:at] + damage + CLEAN[at:]).version
    except PolicyError as error:
        names = error.problems
    assert names


def test_the_json_schema_describes_every_key():
    schema = PolicyFile.model_json_schema()
    for section in (schema, *schema["$defs"].values()):
        assert all("description" in key for key in section.get("properties", {}).values())
