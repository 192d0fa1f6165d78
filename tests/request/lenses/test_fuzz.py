"""Seeded mutations of real requests, through every lens. FUZZ_ROUNDS sets how many for each."""

import base64
import gzip
import json
import os
from contextlib import suppress
from dataclasses import replace
from random import Random

import orjson
import pytest

from holdshort.request.action import MAX_ACTIONS
from holdshort.request.effect import Effect
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.lenses import NAMES, lens
from holdshort.request.lenses.mcp_answers import ToolListReader
from holdshort.request.override import overrides
from holdshort.request.parsed import Parsed
from tests.support.parsing import FORM, multipart, parsed

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "300"))
MAIL = "From: a@example.com\r\nTo: b@example.com\r\nSubject: =?utf-8?q?Hi?=\r\n\r\nHello"
CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "a", "arguments": {}}}
MUTATION = "mutation M($n:Int=1){...F} fragment F on T{x:pay(a:{b:[$n]})}"
LFS_BATCH = {"operation": "upload", "objects": [{"oid": "a", "size": 1}]}
MANIFEST = {"layers": [{"size": 1}], "subject": {"digest": "a"}}
UPLOAD_SIZE = ("X-Upload-Content-Length", "4")
PIECES = (
    *(bytes([byte]) for byte in b"\"'`\\{}[]()<>&;=,:#%$/*- \r\n\0\xff"),
    *b"null 1e999 NaN \\ud800 \\u0000 %00 %ff -- /* [] {} --b 0000 \xef\xbb\xbf \xc4\xb0".split(),
)
VALUES = (None, True, 0, -1.5, "", "\ud800", [], {}, [[]], [None], {"a": {}}, "{", "x" * 300)
KINDS = (FORM, "application/json", "text/plain", "text/xml", "application/graphql", "multipart/x")


def seed(body, kind=None, host="api.example.com", **kwargs):
    return replace(parsed(body, kind, **kwargs).request, host=host)


def aws(service, body, kind, target="/", operation=None):
    signature = f"AWS4-HMAC-SHA256 Credential=KEY/20260101/us-east-1/{service}/aws4_request"
    headers = [("Authorization", signature), *([("X-Amz-Target", operation)] if operation else [])]
    return seed(body, kind, f"{service}.us-east-1.amazonaws.com", target=target, headers=headers)


def put(body, target, *headers):
    return replace(seed(body, target=target, headers=list(headers)), method="PUT")


def push():
    line = f"{'1' * 40} {'0' * 40} refs/heads/main\0 report-status"
    kind = "application/x-git-receive-pack-request"
    return seed(f"{len(line) + 4:04x}{line}0000", kind, target="/a/b.git/git-receive-pack")


# Each is a write, with the text that makes it one. While that text is whole, it must not pass.
WRITES = {
    "graphql": [
        (seed({"query": MUTATION, "variables": {"n": 2}, "operationName": "M"}), b"mutation M"),
        (seed([{"query": "{a}"}, {"query": "mutation{pay}"}]), b"mutation{pay}"),
        (seed("mutation{pay}", "application/graphql"), b"mutation{pay}"),
        (seed("variables=%7B%7D&query=mutation{pay}", FORM), b"mutation{pay}"),
        (
            seed(*multipart(("name=operations", '{"query":"mutation{pay}"}'), ("name=map", "{}"))),
            b"mutation{pay}",
        ),
    ],
    "mcp": [
        (seed(CALL, headers=[("Mcp-Method", "tools/call"), ("Mcp-Name", "a")]), b"tools/call"),
        (seed([{"jsonrpc": "2.0", "id": 2, "method": "ping"}, CALL]), b'"method": "tools/call"'),
    ],
    "sql": [
        (seed({"sql": "select a from t where b = 'c'; drop table t"}), b"'c'; drop table t"),
        (seed("delete from t where (a = 1) or b like 'c'", "text/plain"), b"delete from t"),
        (seed([["with u as (update t set a = 1 returning *) select 1"]]), b"(update t set a"),
    ],
    "batch": [
        (
            seed(
                {"requests": [{"method": "DELETE", "url": "/me", "body": {}}]}, target="/v/$batch"
            ),
            b'"DELETE"',
        ),
        (
            seed(
                "--b\r\n\r\nGET /a\r\n"
                "\r\n--b\r\nA: b\r\n\r\nDELETE /b HTTP/1.1\r\nC: d\r\n\r\n--b--",
                "multipart/mixed; boundary=b",
            ),
            b"\r\n--b\r\nA: b\r\n\r\nDELETE /b",
        ),
    ],
    "aws": [
        (aws("ec2", "Action=TerminateInstances&InstanceId.1=i-1", FORM), b"TerminateInstances"),
        (aws("s3", "<Delete><Object><Key>a</Key></Object></Delete>", None, "/b?delete"), b""),
        (
            aws(
                "dynamodb",
                {"Statement": "DELETE FROM t WHERE k = 'a'"},
                "application/x-amz-json-1.0",
                operation="DynamoDB_20120810.ExecuteStatement",
            ),
            b"DELETE FROM t",
        ),
    ],
    "git": [
        (push(), b"refs/heads/main"),
        (seed(LFS_BATCH, target="/a/b.git/info/lfs/objects/batch"), b'"upload"'),
    ],
    "registry": [
        (put(MANIFEST, "/v2/a/manifests/v1"), b""),
        (put(MANIFEST, f"/v2/a/manifests/sha256:{'0' * 64}"), b""),
        (seed("layer", target="/v2/a/blobs/uploads/?from=b"), b""),
    ],
    "google_upload": [
        (seed({"name": "a"}, target="/upload/o?uploadType=resumable", headers=[UPLOAD_SIZE]), b""),
        (put("data", "/upload/o?upload_id=1", ("Content-Range", "bytes 0-3/4")), b""),
    ],
    "azure_blob": [(put("data", "/a/b?comp=block&blockid=1"), b"")],
    "mail": [
        (seed(MAIL, "message/rfc822"), b""),
        (seed(MAIL.replace("?=", "?=\\ud800"), "message/rfc822"), b""),
        (seed({"raw": base64.urlsafe_b64encode(MAIL.encode()).decode()}), b""),
        (seed(*multipart(('name="message"; filename="m"', MAIL))), b""),
    ],
}


def mutated_bytes(random, data):
    for _ in range(random.randint(1, 3)):
        start = random.randint(0, len(data))
        end = start + random.choice((0, 0, 1, 4, 30))
        insert = random.choice((random.choice(PIECES), b"", data[start:end] * 2))
        data = data[:start] + insert * random.choice((1, 1, 1, 70)) + data[end:]
    return data


def mutated_value(random, value):
    if not isinstance(value, dict | list) or not value or random.random() < 0.2:
        return random.choice(VALUES)
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = mutated_value(random, value[key])
    return value


def mutated(random, request):
    """The request, and its body before any compression."""
    body, headers, target = request.body, list(request.headers), request.target
    choice = random.random()
    if choice < 0.2 and body[:1] in b"{[":
        body = json.dumps(mutated_value(random, json.loads(body))).encode()
    elif choice < 0.75 or not headers:
        body = mutated_bytes(random, body)
    elif choice < 0.85:
        name, value = headers.pop(random.randrange(len(headers)))
        headers.append((name, mutated_bytes(random, value.encode()).decode("latin-1")))
    elif choice < 0.92:
        headers = [pair for pair in headers if pair[0] != "Content-Type"]
        headers.append(("Content-Type", random.choice(KINDS)))
    else:
        query = mutated_bytes(random, b"query={a}&Action=DescribeVpcs&sql=select+1")
        target += ("&" if "?" in target else "?") + query.decode("latin-1")
    sent = body
    if random.random() < 0.1:
        sent, headers = gzip.compress(body), [*headers, ("Content-Encoding", "gzip")]
    return replace(request, body=sent, headers=tuple(headers), target=target), body


def passes(name, request):
    """Checks what every lens promises. Anything raised but Unreadable is a crash."""
    reader, subject = lens(name), Parsed(request)
    segments = [each for each in request.path.split("/") if each]
    with suppress(Unreadable):
        overrides(subject, in_body=True)
        orjson.dumps(subject.params.value)
    if hasattr(reader, "recognises"):
        with suppress(Unreadable):
            reader.recognises(Parsed(replace(request, body=None)), segments)
            reader.recognises(subject, segments)
    try:
        actions = reader.read(subject, request.method, segments)
    except Unreadable:
        return False
    assert len(actions) <= MAX_ACTIONS + 2
    for action in actions:
        orjson.dumps([action.operation, action.tool, action.args.value, action.summary])
    return bool(actions) and all(
        action.part.method == "GET"
        if action.part
        else action.effect is Effect.READ and not action.doubt
        for action in actions
    )


@pytest.mark.parametrize("name", NAMES)
def test_no_mutation_crashes_a_lens_or_passes_a_write(name):
    random = Random(name)
    assert not any(passes(name, request) for request, _ in WRITES[name])
    for _ in range(ROUNDS):
        original, mark = random.choice(WRITES[name])
        request, body = mutated(random, original)
        is_read = passes(name, request)
        is_commented_out = name == "sql" and b"-- " in body
        assert not (is_read and mark in body and not is_commented_out), (
            request.target,
            request.headers,
            body,
        )
        # The other lenses meet it too, on hosts where nothing is bound.
        passes(random.choice(NAMES), request)


def test_no_mutation_of_a_tool_list_invents_a_read_only_tool():
    random = Random(0)
    tool = {"name": "a", "annotations": {"readOnlyHint": False, "title": "a"}}
    answer = json.dumps({"result": {"tools": [tool]}}).encode()
    for _ in range(ROUNDS):
        kind, data = random.choice((("", answer), ("text/event-stream", b"data:%s\n\n" % answer)))
        reader, data = ToolListReader((("content-type", kind),)), mutated_bytes(random, data)
        cut = random.randint(0, len(data))
        hints = reader.feed(data[:cut]) + reader.feed(data[cut:]) + reader.close()
        assert not any(hint.read_only for hint in hints)
