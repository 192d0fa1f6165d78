"""What a list loses, what a preview leaves out, and what redaction takes."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holdshort.core.gate.describing import redacted
from holdshort.features.previews import account, redacted_parts
from holdshort.features.previews.compose import compose, reads_for
from holdshort.features.previews.origin_reader import ReadFailure, ReadResult
from holdshort.policy.loader import load_policy
from holdshort.request.http import Request
from holdshort.request.redaction.redact import redact_text, show

POLICY = load_policy(None)
JSON, FORM = "application/json", "application/x-www-form-urlencoded"
MERGE, STRATEGIC = "application/merge-patch+json", "application/strategic-merge-patch+json"
POD = "PATCH kubernetes.default.svc/api/v1/namespaces/a/pods/web"
REMOVED = "Removed from the list"
NAME = "Payments2024-xK9fQz7w"


def call(line, body=b"", kind=JSON, **headers):
    method, address = line.split()
    host, _, target = address.partition("/")
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    named = ((name.replace("_", "-"), value) for name, value in headers.items())
    return Request(
        method, "https", host, 443, f"/{target}", (("Content-Type", kind), *named), content
    )


def sections(request, found=None):
    verdict = POLICY.judge(request, "agent")
    refused = ReadFailure("failed", "No dry run.")
    reads = {each: refused if each.is_dry_run else ReadResult(found) for each in reads_for(verdict)}
    return {each.kind: each for each in compose(request, verdict, reads, (), b"key").sections}


def removed(body, found, kind=JSON):
    rows = sections(call(POD, body, kind), found)["diff"].rows
    return [(row.label, row.before) for row in rows if row.value is None]


A, B, C = ({"name": name} for name in "abc")
HOSTS = [f"host-{number}.example.com" for number in range(40)]


@pytest.mark.parametrize(
    ("old", "new", "gone"),
    [
        ([A, B], [A, C], [("l[1] (old)", '{"name":"b"}')]),
        ([{"to": 1}, {"to": 2}], [{"to": 1}], [("l[1] (old)", '{"to":2}')]),
        ([{"user": "a"}], [{"team": "b"}], [("l[0].user (old)", "a")]),
        ([A | {"in": [A, B]}], [A | {"in": [B]}], [("l[0].in[0] (old)", '{"name":"a"}')]),
        (HOSTS, [*HOSTS[:-1], "other"], [("l[39] (old)", HOSTS[39])]),
        ([A, B], [B, A], []),
    ],
)
def test_a_diff_shows_the_item_that_a_list_loses(old, new, gone):
    assert removed({"l": new}, {"l": old}) == gone


def test_fields_that_a_named_item_leaves_out_are_removed_by_a_merge_patch_and_else_may_be():
    body, found = {"l": [A]}, {"l": [A | {"limit": 5}]}

    assert removed(body, found, MERGE) == [("l[0].limit (old)", "5")]
    assert "such as l[0].limit" in sections(call(POD, body), found)["diff"].note


def test_a_list_that_kubernetes_merges_loses_only_what_is_deleted():
    body = {"$setElementOrder/l": [A, C], "l": [A | {"image": "2"}, B | {"$patch": "delete"}]}

    assert removed(body, {"l": [A, B, C]}, STRATEGIC) == [("l[1] (old)", '{"name":"b"}')]


@pytest.mark.parametrize(
    ("patch", "gone"),
    [
        ([{"op": "remove", "path": "/l/0"}] * 2, [("l[0]", "a"), ("l[1]", "b")]),
        (
            [{"op": "add", "path": "/l/0", "value": 1}, {"op": "remove", "path": "/l/1"}],
            [("l[0]", "a")],
        ),
        ([{"op": "move", "from": "/l/2", "path": "/m"}], [("l[2]", "c")]),
    ],
)
def test_a_json_patch_shows_the_items_that_it_really_removes(patch, gone):
    assert removed(patch, {"l": ["a", "b", "c"]}) == gone


TOOL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
RUN = {"name": "run", "arguments": {"force": True}}


@pytest.mark.parametrize(
    ("request_", "found", "label", "value"),
    [
        (
            call("POST api.stripe.com/v1/charges", b"amount=5&currency=usd&on_behalf_of=a", FORM),
            None,
            "on_behalf_of",
            "a",
        ),
        (call(f"{POD}?force=true", {"a": True}), {}, "force", "true"),
        (call(POD, {"a": 1}, X_Dry_Run="no"), {}, "Headers", "X-Dry-Run"),
        (
            call("PUT x.atlassian.net/rest/api/3/issue/A-1", {"fields": {"a": 1}, "transition": 1}),
            {"fields": {}},
            "transition",
            "1",
        ),
        (
            call(
                "POST gmail.googleapis.com/gmail/v1/users/me/messages/batchModify",
                {"ids": ["m"], "addLabelIds": ["TRASH"]},
            ),
            None,
            "addLabelIds",
            '["TRASH"]',
        ),
        (
            call(
                "POST gmail.googleapis.com/upload/gmail/v1/users/me/messages/send",
                b'--b\r\nContent-Type: application/json\r\n\r\n{"threadId": "t"}\r\n'
                b"--b\r\nContent-Type: message/rfc822\r\n\r\nTo: a@b.test\r\n\r\nHi\r\n--b--",
                "multipart/related; boundary=b",
            ),
            None,
            "threadId",
            "t",
        ),
        (
            call("POST a.test/mcp", TOOL | {"params": RUN | {"_meta": {"admin": True}}}),
            None,
            "params._meta.admin",
            "true",
        ),
    ],
)
def test_what_a_preview_leaves_out_is_listed(request_, found, label, value):
    assert (label, value) in [(e.label, e.value) for e in sections(request_, found)["other"].rows]


@pytest.mark.parametrize(
    "request_",
    [
        call(POD, {"a": [1, 2], "password": "x"}, Authorization="Bearer x", User_Agent="kubectl"),
        call("POST a.test/mcp", TOOL | {"params": RUN | {"_meta": {"progressToken": 1}}}),
    ],
)
def test_a_preview_that_shows_everything_lists_nothing_more(request_):
    assert "other" not in sections(request_, {})


def test_a_body_that_has_no_fields_is_said_to_be_left_out():
    other = sections(call(POD.replace("PATCH", "PUT"), b"\0\1\2", "application/octet-stream"), {})

    assert (other["other"].status, "3 bytes" in other["other"].note) == ("shortened", True)


WORDS = st.sampled_from(["a", "b", "true", "1"])


@given(st.dictionaries(WORDS, WORDS, min_size=1), st.dictionaries(WORDS, WORDS))
def test_no_field_hides_behind_the_value_of_one_that_is_shown(written, beside):
    request = call("PUT x.atlassian.net/rest/api/3/issue/A-1", {"fields": written, **beside})

    other = sections(request, {"fields": {}}).get("other")

    assert beside.items() <= {(row.label, row.value) for row in (other.rows if other else ())}


@pytest.mark.parametrize(
    "name",
    "Stripe-Account Stripe-Context OpenAI-Organization On-Behalf-Of Impersonate-User Sudo As-User "
    "X-Goog-User-Project X-AnchorMailbox es-security-runas-user X-Scope-OrgID X_Tenant_Id".split(),
)
def test_a_header_that_chooses_the_account_is_shown(name):
    routine = (("User-Agent", "a"), ("X-Stripe-Client-User-Agent", "b"), ("Accept", "c"))

    section = account.section((*routine, (name, "acct_1")))

    assert [(row.label, row.value) for row in section.rows] == [(name, "acct_1")]


def test_paypals_merchant_is_read_out_of_its_assertion():
    header = "PayPal-Auth-Assertion", "eyJhbGciOiJub25lIn0.eyJwYXllcl9pZCI6Ik0xIn0."

    assert account.section((header,)).rows[0].value == '{"payer_id":"M1"}'


@pytest.mark.parametrize(
    "decoy",
    [
        {"Cookie": f"a={NAME}"},
        {"Authorization": f"Bearer {NAME}"},
        {"X_Api_Key": NAME, "Authorization": "Bearer real"},
    ],
)
@pytest.mark.parametrize(
    "target", [f"repos/acme/{NAME}", f"tokens/{NAME}/../../repos/acme/{NAME}", f"a?tag={NAME}"]
)
def test_calling_the_target_a_credential_does_not_blank_it(target, decoy):
    request = call(f"DELETE api.github.com/{target}", **decoy)

    summary = redacted(POLICY.judge(request, "agent"), request).summary

    assert show(request).url.endswith(target)
    assert "repos" not in target or summary == f"Delete the repository acme/{NAME}"


@pytest.mark.parametrize(
    ("target", "shown"),
    [
        (f"acme/{NAME}?token={NAME}", f"acme/{NAME}?token=[redacted]"),
        ("acme/x&token=y/../prod", "acme/x&token=[redacted]/../prod"),
        ("acme/x&token=y%2F%2e%2e%2Fprod", "acme/x&token=[redacted]%2F%2e%2e%2Fprod"),
    ],
)
def test_a_parameter_does_not_blank_the_path(target, shown):
    assert show(call(f"DELETE a.test/{target}")).url == f"https://a.test/{shown}"


@pytest.mark.parametrize(
    "arguments",
    [
        *(
            {"run": f"token='{path}'; rm -rf $token"}
            for path in ("/srv/data", "/", "../Backups/2024")
        ),
        {"token": "/srv/data"},
        {"repo": NAME, "owner": NAME},
    ],
)
def test_a_tools_target_stays_in_sight(arguments):
    body = TOOL | {"params": {"name": "run", "arguments": arguments}}
    request = call("POST a.test/mcp", body, Cookie=f"a={NAME}")

    assert {row.label: row.value for row in sections(request)["tool"].rows} == arguments
    assert show(request).body == request.body
    assert NAME not in arguments.values() or NAME in redact_text(f"Run on {NAME}", request)


@pytest.mark.parametrize("secret", ["/hunter2", "/wJalrXUtnFEMI/K7MDENG/bPxRfiCY", "a/b/c"])
def test_a_secret_with_slashes_is_still_redacted(secret):
    assert secret.encode() not in show(call("POST a.test/", {"password": secret})).body


def flagged(request):
    secrets = POLICY.judge(request, "agent").secrets
    shown = show(request, secrets)
    section = redacted_parts.section(shown.url, shown.headers, shown.body, secrets)
    return section and {row.label: row.value for row in section.rows if row.flag}


@pytest.mark.parametrize(
    ("request_", "place", "excerpt"),
    [
        (
            call("POST a.test/", b"token='users'; drop $token", "text/plain"),
            "Body",
            "; drop $token",
        ),
        (call("POST a.test/", {"about": NAME}, Cookie=NAME), "Body", '"about": "[redacted]"'),
        (call("POST a.test/", {"card": "4539148803436467"}), "Body", "****6467"),
        (call("POST a.test/", '{"pwd": "x"}'.encode("utf-16-le")), "Body", '"pwd"'),
        (call("DELETE a.test/devices?token=abc"), "Query", "token=[redacted]"),
        (call(f"DELETE a.test/sessions/{NAME}", Cookie=NAME), "Path", "/sessions/[redacted]"),
        (call("POST a.test/", Destination=NAME, Cookie=NAME), "Headers", "Destination: [redacted]"),
    ],
)
def test_any_other_blank_is_flagged_with_what_is_around_it(request_, place, excerpt):
    assert excerpt in flagged(request_)[place]


@pytest.mark.parametrize("gap", [0, 4, 8, 12, 20])
def test_excerpts_show_each_redacted_place_once_and_repeat_nothing(gap):
    fields = [f"{' '.join(f'w{n}x{i}.' for i in range(gap))} token='abc{n}';" for n in range(10)]

    shown = flagged(call("POST a.test/", " ".join(fields).encode(), "text/plain"))["Body"]

    words = [each for each in shown.split() if each.startswith("w") and each.endswith(".")]
    assert (shown.count("[redacted]"), len(words)) == (10, len(set(words)))


def test_a_requests_own_credential_is_not_flagged():
    request = call("POST api.telegram.org/bot1:abc/sendMessage", {"text": "Hi"}, Cookie="a=b")

    assert flagged(request) is None
    assert flagged(replace(request, host="a.test", target="/", body=b"{}")) is None


def test_a_field_that_a_pack_hides_on_any_host_is_flagged_outside_the_body():
    path = "api/v1/namespaces/a/secrets/../../../../../pay"

    found = flagged(call(f"POST bank.test/{path}?value=9000", Data="all"))

    assert found == {"Query": "value=[redacted]", "Headers": "Data: [redacted]"}


@pytest.mark.parametrize("name", ["X-Admin-Key", "X-User-Session", "X-Tenant-Credentials"])
def test_a_header_that_may_be_the_accounts_credential_is_not_quoted(name):
    assert account.section(((name, "hunter2"),)) is None


@pytest.mark.parametrize("line", [b"password: hunter2", b"card: 4242424242424242"])
def test_a_redacted_yaml_value_that_the_diff_shows_is_not_listed_again(line):
    found = sections(call(POD, line, "application/apply-patch+yaml"), {})

    assert found.keys() == {"diff", "dry_run"}


MAIL = b"From: a@a.test\r\nTo: b@a.test\r\nContent-Type: text/html\r\n"
GMAIL = "POST gmail.googleapis.com/upload/gmail/v1/users/me/messages/send"


@pytest.mark.parametrize(
    "request_",
    [
        call(
            "POST api.mailgun.net/v3/a.test/messages",
            b'to=b@a.test&recipient-variables={"b@a.test":{"password":"hunter2"}}',
            FORM,
        ),
        call(GMAIL, MAIL + b"X-Api-Key: hunter2\r\n\r\nHi", "message/rfc822"),
        call(GMAIL, MAIL + b'\r\n<input name="password" value="hunter2">', "message/rfc822"),
    ],
)
def test_a_mail_shows_no_secret_that_its_request_has_lost(request_):
    shown = repr(sections(request_)["mail"])

    assert b"hunter2" not in show(request_).body
    assert ("hunter2" in shown, "[redacted]" in shown) == (False, True)
