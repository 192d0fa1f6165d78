import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holdshort.request.action import Fields
from holdshort.request.formats.ambiguity import readings
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.redaction.redact import show
from tests.support.parsing import parsed
from tests.support.protobuf import PROTOBUF, message, secret, wrapped

YAML = "application/yaml"


@pytest.mark.parametrize("kind", [YAML, "text/x-yaml", "application/apply-patch+yaml"])
@pytest.mark.parametrize(
    ("body", "value"),
    [
        ("a: [1, -2.5, true, ~, '1', x y, é]", {"a": [1, -2.5, True, None, "1", "x y", "é"]}),
        ("a: |\n  x\nb: !!str no\nc: 2026-01-02\n", {"a": "x\n", "b": "no", "c": "2026-01-02"}),
        ("a: &x {b: 1}\nc: *x", {"a": {"b": 1}, "c": {"b": 1}}),
        ("---\n- a: 1\n---\n", [{"a": 1}]),
        ("a: 18446744073709551615", {"a": 2.0**64}),
        ("a: é".encode("utf-16"), {"a": "é"}),
        ("a: é".encode("utf-8-sig"), {"a": "é"}),
        ('{"a": 1}', {"a": 1}),
        ("a: {image: nginx:1.2}", {"a": {"image": "nginx:1.2"}}),
    ],
)
def test_yaml_is_read(body, kind, value):
    assert parsed(body, kind).body == Fields(value)


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("x: {a: 1, 'a': 2}", "a"),
        ("a: 1\nA: 2", "a"),
        *[
            (f"a: [{text}]", "a")
            for text in ("yes", "n", "Off", "010", "0x1F", "1_000", "1:30", "1e3")
        ],
        *[(f"a: {text}", "a") for text in ("!!binary eWVz", "!Ref b", "!!set {b}", ".inf")],
        ("on: push", "on"),
        ("base: &x {a: 1}\nb: {<<: [*x], c: 2}", "a"),
        ("a: 1\n---\nb: 2", "a b"),
        ("---\n---\na: 1", "a"),
        ("a: x&amount=9000", "amount"),
        ("force=1: x", "force"),
    ],
)
def test_yaml_that_parsers_read_differently_is_ambiguous(body, names):
    assert parsed(body, YAML).body.ambiguous == set(names.split())


def test_a_repeated_key_keeps_both_values_and_several_documents_are_a_list():
    assert readings(parsed("a: 1\na: 2", YAML).body.value, "a") == [1, 2]
    assert parsed("a: 1\n---\nb: 2", YAML).body.value == [{"a": 1}, {"b": 2}]


@pytest.mark.parametrize(
    "body",
    [
        *("a: [", "a: *x", "a: &x [*x]", "a: &x 1\n---\nb: *x", "[a]: 1", "!!binary YQ==: 1"),
        *("just text", "# nothing", "- yes", "a: {<<: 1}", b"a: \xff", "a: \0", "<a>b: 1</a>"),
        "{a: 1}",
    ],
)
def test_other_yaml_decides_no_condition(body):
    assert parsed(body, YAML).body.problem


def laughs(levels):
    lines = (f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]" for n in range(levels))
    return "\n".join(["l0: &l0 ha", *lines])


@pytest.mark.parametrize(
    ("body", "limit"),
    [
        (laughs(20), "10,000 values in aliases"),
        (f"a: &a {'x' * 4096}\nb: [{'*a, ' * 300}]", "aliases repeat more than 1"),
        ("a: " + "[" * 1_000_000, "64 deep"),
        (f"a: &a {'[' * 40}{']' * 40}\nb: {'[' * 40}*a{']' * 40}", "64 deep"),
        ("- a\n" * 200_001, "200,000 values"),
        ("a: " + "x" * (8 << 20), "to parse"),
    ],
    ids=range(6),
)
def test_yaml_past_a_limit_is_neither_read_nor_shown(body, limit):
    with pytest.raises(Unreadable, match=limit):
        _ = parsed(body, YAML).body
    shown = show(parsed(f"{body}\npassword: a b", YAML).request)
    assert (shown.body, limit in shown.unreadable) == (b"", True)


def deployment(*spec):
    return wrapped("apps/v1", "Deployment", (2, message(*spec)))


def test_protobuf_reads_as_the_same_object_in_json():
    probe = message(
        (1, message((2, message((1, "/up"), (2, message((1, 1), (2, 0), (3, "web")))))))
    )
    limits = message((1, message((1, "cpu"), (2, message((1, "500m"))))))
    container = message((1, "app"), (3, "sh"), (3, "-c"), (5, ""), (8, limits), (10, probe))
    volume = message((1, "tmp"), (2, message((2, message((1, ""))))))
    pod = message((1, volume), (2, container), (4, -1), (11, 0), (12, 1), (21, 0))
    metadata = message((8, message((1, 1_800_000_000), (2, 0))))
    body = deployment((1, 0), (3, message((1, metadata), (2, pod))), (5, 0))

    assert parsed(body, PROTOBUF).body.value["spec"] == {
        "replicas": 0,
        "template": {
            "metadata": {"creationTimestamp": "2027-01-15T08:00:00Z"},
            "spec": {
                "volumes": [{"name": "tmp", "emptyDir": {}}],
                "containers": [
                    {
                        "name": "app",
                        "command": ["sh", "-c"],
                        "resources": {"limits": {"cpu": "500m"}},
                        "livenessProbe": {"httpGet": {"path": "/up", "port": "web"}},
                    }
                ],
                "terminationGracePeriodSeconds": -1,
                "hostPID": True,
                "automountServiceAccountToken": False,
            },
        },
    }


def test_options_are_read_under_any_group():
    body = parsed(wrapped("apps/v1", "DeleteOptions", (5, "All")), PROTOBUF).body
    assert body == Fields({"apiVersion": "apps/v1", "kind": "DeleteOptions", "dryRun": ["All"]})


def test_a_number_is_cut_to_size_as_the_server_cuts_it():
    assert parsed(deployment((1, (1 << 32) + 2)), PROTOBUF).body.value["spec"] == {"replicas": 2}


def test_a_newer_field_is_shown_by_its_number_and_decides_no_condition():
    request = parsed(deployment((1, 3), (99, "new")), PROTOBUF)
    assert json.loads(show(request.request).body)["spec"] == {"replicas": 3, "#99": ["new"]}
    assert request.body.problem


def test_a_kind_that_is_not_built_in_is_shown_as_sent():
    body = wrapped("route.openshift.io/v1", "Route", (1, "a"))
    assert parsed(body, PROTOBUF).body.problem
    assert show(parsed(body, PROTOBUF).request).body == body


@pytest.mark.parametrize(
    "body",
    [
        deployment((1, 1), (1, 9000)),
        deployment((1, "text")),
        wrapped("v1", "Secret", *[(2, message((1, "a"), (2, value))) for value in "xy"]),
        wrapped("", "", (2, message((1, "a"), (2, "x")))),
        secret("db", a="x")[:-7],
        secret("db", a="x" * (3 << 20)),
        wrapped("v1", "DeleteOptions", *[(5, "")] * 200_001),
    ],
    ids=["repeat", "type", "key", "no kind", "cut short", "size", "count"],
)
def test_protobuf_with_no_one_reading_is_neither_read_nor_shown(body):
    with pytest.raises(Unreadable):
        _ = parsed(body, PROTOBUF).body
    assert show(parsed(body, PROTOBUF).request).body == b""


WORDS = "a password name value kind Secret <<".split()
PIECES = [*WORDS, *":-[]{},&*!|'\"#\\ \n", "---", "\xff"]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from([YAML, "text/plain"]))
def test_any_text_is_shown_whole_but_for_what_is_marked(text, kind):
    *kept, last = show(parsed(text, kind).request).body.decode().split("[redacted]")
    rest = text
    for piece in kept:
        rest = rest[rest.index(piece.strip('"')) + len(piece.strip('"')) :]
    assert rest.endswith(last.lstrip('"'))


@given(st.integers(18, 40), st.binary(max_size=4))
def test_a_damaged_object_is_shown_as_json_or_not_at_all(at, damage):
    body = secret("db", pin="hunter2")
    shown = show(parsed(body[:at] + damage + body[at + len(damage) :], PROTOBUF).request)
    assert shown.unreadable or json.loads(shown.body)["kind"] == "Secret"
