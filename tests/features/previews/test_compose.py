"""Previews of awkward requests and answers, and policies that are refused."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holdshort.core.holds.preview import dumps, loads, raised
from holdshort.features.previews import recheck
from holdshort.features.previews.compose import compose, reads_for
from holdshort.features.previews.diff import magnitude
from holdshort.features.previews.origin_reader import ReadFailure, ReadResult
from holdshort.policy.loader import load_policy
from holdshort.policy.schema.document import PolicyError
from holdshort.request.http import Request
from holdshort.request.submission import Submission

POLICY = """
rules:
  - match: {path: "/things/{id}"}
    preview: {before: "{path}"}
  - match: {path: /mail}
    preview: {mail: {sender: body.from, to: body.to, text: body.text}}
  - match: {method: POST, path: /purge}
    tier: 0
    preview: {count: size(body.ids), above: {count: 2}}
  - match: {host: gmail.googleapis.com, method: POST}
    tier: 1
    preview: {above: {count: 2}}
"""
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["id", "op", "path", "to", "token", "a"]), inner)
    ),
    max_leaves=10,
)


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    (file := tmp_path_factory.mktemp("review") / "policy.yaml").write_text(POLICY)
    return load_policy(file)


def call(body, target="/things/1", method="PATCH", host="example.com"):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    return Request(
        method, "https", host, 443, target, (("Content-Type", "application/json"),), content
    )


def preview_of(policy, request, found=None):
    verdict = policy.judge(request, "agent")
    found = found if isinstance(found, ReadFailure) else ReadResult(found)
    return compose(request, verdict, dict.fromkeys(reads_for(verdict), found), (), b"key")


def rows(preview):
    return [(row.label, row.before, row.value, row.flag) for row in preview.sections[0].rows]


@pytest.mark.parametrize(
    ("before", "after", "flag"),
    [
        (129000, 12999, "10 times smaller"),
        ("0.50", "50.00", "100 times larger"),
        (100, 900, None),
        (5, 0, "Becomes zero"),
        (5, -5, "Changes sign"),
        (0, 5000, None),
        (True, 100, None),
        (1e-300, 1e300, "Over a billion times larger"),
    ],
)
def test_a_change_of_magnitude_is_flagged(before, after, flag):
    assert magnitude(before, after) == flag


def test_list_items_are_matched_by_name_and_an_id_is_no_quantity(policy):
    now = {"owner_id": 7, "parts": [{"name": "a", "n": 1}, {"name": "b", "n": 2}]}

    preview = preview_of(policy, call({"owner_id": 7000, "parts": [{"name": "b", "n": 3}]}), now)

    assert rows(preview) == [
        ("parts[0] (old)", '{"name":"a","n":1}', None, "Removed from the list"),
        ("owner_id", "7", "7000", None),
        ("parts (items)", "2", "1", None),
        ("parts[0].n", "2", "3", None),
    ]


def test_a_json_patch_is_shown_as_its_fields(policy):
    patch = [{"op": "replace", "path": "/a/0/n", "value": 5}, {"op": "remove", "path": "/b~1c"}]

    preview = preview_of(policy, call(patch), {"a": [{"n": 4}], "b/c": "x"})

    assert rows(preview) == [("a[0].n", "4", "5", None), ("b/c", "x", None, None)]


def test_many_fields_hide_neither_a_flag_nor_a_change_at_the_origin(policy):
    request = call({**{f"f{number}": 2 for number in range(300)}, "y": 1, "z": 2})
    now = {**{f"f{number}": 1 for number in range(300)}, "y": 1000, "z": 1}
    verdict, shown = policy.judge(request, "agent"), preview_of(policy, request, now)

    def change(found):
        return recheck.change("h", shown.basis, preview_of(policy, request, found), verdict, 1)

    assert (shown.sections[0].status, rows(shown)[0][0]) == ("shortened", "y")
    assert change(now | {"unwritten": 1}) is None
    assert change(now | {"z": 3}).rows[0].label == "Other fields written"


def test_a_put_may_create_but_a_patch_finds_nothing(policy):
    missing = ReadFailure("failed", "The origin answered 404.", is_not_found=True)

    put, patch = (preview_of(policy, call({"a": 1}, method=m), missing) for m in ("PUT", "PATCH"))

    assert (rows(put), bool(put.basis)) == ([("a", None, "1", None)], True)
    assert (patch.sections[0].status, bool(patch.basis)) == ("failed", False)


def test_a_failed_preview_that_the_release_stored_still_loads_and_is_tried_again(policy):
    stored = loads(
        '{"headline":null,"sections":[{"kind":"diff","title":"What changes","status":"failed",'
        '"note":"A 500.","count":null,"rows":[]}],'
        '"basis":{"fields":null,"rest":null,"count":null,"is_at_least":false}}'
    )

    def again(found):
        return recheck.recovery(
            "h", stored, preview_of(policy, call({"a": 1}, "/things/1?b"), found)
        )

    assert (stored.sections[0].note, again(ReadFailure("failed", "A 503."))) == ("A 500.", None)
    assert again({"a": 2}).kind == "change"


def test_a_repeated_field_is_flagged(policy):
    preview = preview_of(policy, call(b'{"price": 1, "price": 2}'), {"price": 2})

    assert [row[3] for row in rows(preview)] == ["The request gives this more than once"]


def test_no_recipient_can_be_hidden(policy):
    inside = [f"{number}@own.example" for number in range(80)]
    body = {
        "from": "me@own.example",
        "to": [*inside, "a@own.example <x@far.example>"],
        "text": "Hi",
    }
    body |= {"token": "y@far.example", "blind": "y@far.example"}

    preview = preview_of(policy, call(body, "/mail"))

    flagged = [(label, "far.example" in value) for label, _, value, flag in rows(preview) if flag]
    assert flagged == [("To", True), ("blind", True)]


def test_smtp_mail_goes_to_its_envelope(policy):
    text = b"From: me@own.example\r\nTo: a@own.example, decoy@own.example\r\nSubject: S\r\n\r\nHi"
    request = Submission("me@own.example", ("a@own.example", "x@far.example"), text).as_request(
        "relay.example", 587, None
    )

    preview = preview_of(policy, request)

    assert preview.headline == 'Mail "S" to 2 recipients, 1 outside'
    assert rows(preview)[1:3] == [
        ("To", None, "a@own.example", None),
        ("Bcc", None, "x@far.example", "Outside own.example"),
    ]


@pytest.mark.parametrize(
    ("request_", "tier"),
    [
        (call({"ids": [1, 2]}, "/purge", "POST"), 0),
        (call({"ids": [1, 2, 3]}, "/purge", "POST"), 2),
        (call({"ids": [1, 2, 3]}, "/Purge", "POST"), 2),
        (call({"ids": [1, 2, 3]}, "/x/../purge", "POST"), 2),
        (call(b'{"ids": [1, 2, 3], "ids": []}', "/purge", "POST"), 2),
        *(
            (
                call(
                    {"ids": ids},
                    "/gmail/v1/users/me/messages/batchDelete",
                    "POST",
                    "gmail.googleapis.com",
                ),
                tier,
            )
            for ids, tier in ((["a"], 1), (["a", "b", "c"], 2))
        ),
    ],
)
def test_a_count_raises_the_tier_however_it_is_spelt(policy, request_, tier):
    verdict = policy.judge(request_, "agent")

    assert raised(verdict, preview_of(policy, request_)).tier == tier


@settings(max_examples=150)
@given(body=VALUES, found=VALUES, target=st.sampled_from(["/things/1", "/mail"]))
def test_an_unchanged_origin_is_never_taken_for_a_change(policy, body, found, target):
    request = call(body, target)
    shown, now = (preview_of(policy, request, found) for _ in range(2))

    assert recheck.change("h", shown.basis, now, policy.judge(request, "agent"), 1) is None


@pytest.mark.parametrize(
    ("preview", "says"),
    [
        ('{before: "https://other.example/x"}', "same origin"),
        ('{before: "//other.example/x"}', "same origin"),
        ('{before: "/a/../b"}', 'remove "."'),
        ('{before: "/a/{idd}"}', 'did you mean "id"'),
        ('{before: "/a/{query}"}', "after the"),
        ("{befor: /a}", 'did you mean "before"'),
        ("{affects: /a}", 'needs "count"'),
        ("{affects: /a, count: respons.total}", 'did you mean "response"'),
        ("{count: response.total}", "cannot read a response"),
        ("{before: /a, tolerance: 5}", 'need "count"'),
        ("{count: size(body), tolerance: -1}", "like 5 or 10%"),
        ("{count: size(body), above: {count: 1, tier: 0}}", "1 or 2"),
    ],
)
def test_a_faulty_preview_is_refused_at_load(tmp_path, preview, says):
    (file := tmp_path / "p.yaml").write_text(
        f'rules: [{{match: {{path: "/a/{{id}}"}}, preview: {preview}}}]'
    )

    with pytest.raises(PolicyError) as error:
        load_policy(file)

    assert says in str(error.value)


@pytest.mark.parametrize("target", ["/things/%ff", "/things/%ed%a0%80", "/things/\xe9", "/mail"])
@pytest.mark.parametrize(
    "body",
    [rb'{"to": "\ud800@a.b", "\ud800": 1}', b'{"to": 1e999}', b'{"to": %d}' % 10**40, b"\xff"],
)
def test_odd_text_and_numbers_still_give_a_preview_that_can_be_stored(policy, target, body):
    preview = preview_of(policy, call(body, target), {"to": 1})

    assert loads(dumps(preview).decode()) == preview


@pytest.mark.parametrize(
    "written",
    [
        {},
        {"env": [{"name": "DB_PASSWORD", "value": "hunter-new"}], "applied": "{}"},
        [{"op": "replace", "path": "/env/0/value", "value": "other"}],
        [{"op": "replace", "path": "/password", "value": "hunter-new"}],
    ],
)
def test_a_secret_that_a_pair_names_is_hidden_even_inside_a_string(policy, written):
    env = [{"name": "DB_PASSWORD", "value": "hunter-1"}, {"name": "Arcade token", "value": 77}]
    tags = [{"ParameterKey": "ApiKey", "ParameterValue": "hunter-2"}]
    found = {"env": env, "tags": tags, "applied": json.dumps({"env": env})}

    shown = dumps(preview_of(policy, call(written), found))

    assert b"hunter" not in shown
    assert b"[redacted]" in shown
    assert written or b'"77"' in shown


@pytest.mark.parametrize("method", ["mail", "smtp.send", "git.update", "git.delete"])
@pytest.mark.parametrize(
    "params", [{"to": "a@example.com", "ref": "a", "old": "1", "new": "2"}, [1]]
)
def test_a_call_that_is_only_named_like_a_mail_or_a_push_is_not_shown_as_one(
    policy, method, params
):
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}

    assert preview_of(policy, call(body, "/rpc", "POST")) is None
