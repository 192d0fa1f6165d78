"""A body that is too large to read is never judged more laxly than if it had been read."""

import gzip
import hashlib
import random
from dataclasses import replace

import pytest

from holdshort.policy.loader import load_policy
from holdshort.request.detectors.upload import UploadSearch
from holdshort.request.fingerprint import fingerprint
from holdshort.request.http import OPENING_BYTES, LargeBody, Request
from tests.support import packs, specimens

NOISE = b"\x1f\x8b" + random.Random(1).randbytes(2 * OPENING_BYTES)
BLANK = b" " * 2 * OPENING_BYTES
FORM, JSON = "application/x-www-form-urlencoded", "application/json"
BYTES, PUSH = "application/octet-stream", "application/x-git-receive-pack-request"
S3 = "reports.s3.us-east-1.amazonaws.com"
SIGNED = {
    "authorization": "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20260101/us-east-1/s3/aws4_request, "
    "SignedHeaders=host, Signature=0a"
}
FRAMED = SIGNED | {"content-encoding": "aws-chunked", "x-amz-content-sha256": "STREAMING-X"}

POLICY = """
detectors:
  iban: {expected_on: [files.test]}
rules:
  - {name: keep, match: {host: keep.test, method: DELETE}, deny: Nothing is deleted.}
  - {name: dear, match: {host: pay.test}, when: body.amount > 100, deny: Too dear.}
  - {name: named, match: {host: tools.test, tool: wipe}, deny: No wiping.}
  - {name: asked, match: {host: when.test}, when: tool == "wipe", deny: No wiping.}
  - {name: heavy, match: {host: size.test}, when: body_size > 500000, deny: Too heavy.}
  - {name: keys, match: {host: keys.test}, tier: 1, expects: [GitHub token]}
  - {name: mails, match: {host: gmail.googleapis.com, method: DELETE, path: "/gmail/**"},
     deny: Mail is kept.}
"""


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    file = tmp_path_factory.mktemp("large") / "policy.yaml"
    file.write_text(POLICY)
    return load_policy(file)


def request(line, body, kind=None, headers=None):
    method, url = line.split()
    host, _, target = url.partition("/")
    headers = (headers or {}) | ({"content-type": kind} if kind else {})
    return Request(method, "https", host, 443, f"/{target}", tuple(headers.items()), body)


def unread(read):
    survey, body = UploadSearch(read), read.body
    survey.feed(body)
    survey.feed(b"")
    digest = hashlib.sha256(body).hexdigest()
    return read.with_body(
        LargeBody(len(body), digest, body[:OPENING_BYTES], survey.findings(), None, lambda: [body])
    )


def framed(content, size):
    chunks = (content[at : at + size] for at in range(0, len(content), size))
    return b"".join(b"%x\r\n%b\r\n" % (len(each), each) for each in chunks) + b"0\r\n\r\n"


def push(*commands, pack=NOISE):
    lines = (f"{old * 40} {new * 40} refs/heads/{ref}\n".encode() for old, new, ref in commands)
    body = b"".join(b"%04x%b" % (len(line) + 4, line) for line in lines) + b"0000"
    body += packs.pack(packs.entry(packs.BLOB, pack))
    return request("POST github.com/octo/app.git/git-receive-pack", body, PUSH)


def ending_in(text, host="files.test"):
    return request(f"PUT {host}/a", NOISE + f"\n{text}".encode(), BYTES)


WIPE = b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "wipe"}}'
BATCH = (
    b"--b\r\nContent-Type: application/http\r\n\r\n"
    b"DELETE /gmail/v1/users/me/messages/1 HTTP/1.1\r\n\r\n\r\n--b--\r\n"
)

AS_IF_READ = {
    "file": (1, request("PUT files.test/a", NOISE)),
    "zeros": (1, request("PUT files.test/a", bytes(len(NOISE)))),
    "text": (1, request("POST keep.test/a", b"a,b\n" * OPENING_BYTES, "text/plain")),
    "blob": (1, request("PATCH registry.test/v2/app/blobs/uploads/1", NOISE, BYTES)),
    "object": (1, request(f"PUT {S3}/a.json", b'{"a": 1}' + BLANK, JSON, SIGNED)),
    "part": (1, request(f"PUT {S3}/a?uploadId=1&partNumber=1", NOISE, None, SIGNED)),
    "framed object": (1, request("PUT minio.test/b/a", framed(NOISE, 8192), None, FRAMED)),
    "push": (1, push("abm")),
    "push that deletes": (2, push("abm", "a0n")),
    "push with a secret": (2, push("abm", pack=NOISE + f" {specimens.GITHUB} ".encode() * 99)),
    "secret at the end": (2, ending_in(specimens.GITHUB)),
    "expected secret": (1, ending_in(specimens.GITHUB, "keys.test")),
    "expected kind": (1, ending_in(specimens.IBAN)),
    "few addresses": (1, ending_in(" ".join(specimens.emails(19)))),
    "many addresses": (1, ending_in(" ".join(specimens.emails(20)))),
    "size": ("deny", request("PUT size.test/a", NOISE)),
}
PADDED = {
    "condition": ("deny", request("POST pay.test/", BLANK + b'{"amount": 500}', JSON)),
    "override": ("deny", request("POST keep.test/a", b"a=" + BLANK + b"&_method=DELETE", FORM)),
    "binary override": ("deny", request("POST keep.test/a", NOISE + b"&_method=DELETE", FORM)),
    "tool": ("deny", request("POST tools.test/", BLANK + WIPE, BYTES)),
    "tool in a condition": ("deny", request("POST when.test/", BLANK + WIPE, JSON)),
    "framed tool": ("deny", request("POST tools.test/", framed(BLANK + WIPE, 8192), None, FRAMED)),
    "tiny chunks": (2, request("POST db.test/", framed(b"x" * 50_000, 1), None, FRAMED)),
    "compressed tool": (
        "deny",
        request("POST tools.test/", gzip.compress(WIPE), BYTES, {"content-encoding": "gzip"}),
    ),
    "sql": (2, request("POST db.test/", b"DROP TABLE users;" + BLANK, "text/plain")),
    "sql in a field": (2, request("POST db.test/", BLANK + b'{"sql": "DROP TABLE users"}', JSON)),
    "batch": (
        "deny",
        request("POST gmail.googleapis.com/batch", BATCH + BLANK, "multipart/mixed; boundary=b"),
    ),
}


@pytest.mark.parametrize(("outcome", "read"), AS_IF_READ.values(), ids=AS_IF_READ)
def test_an_upload_is_judged_as_if_it_had_been_read(policy, outcome, read):
    small, large = policy.judge(read, "agent"), policy.judge(unread(read), "agent")

    assert large.outcome == outcome
    assert large == small


@pytest.mark.parametrize(("outcome", "read"), PADDED.values(), ids=PADDED)
def test_padding_gains_nothing(policy, outcome, read):
    assert policy.judge(read, "agent").outcome == outcome
    assert policy.judge(unread(read), "agent").outcome == outcome


def test_a_push_whose_commands_outrun_the_opening_is_tier_2(policy):
    read = push(*[("a", "b", f"{number}{'x' * 1000}") for number in range(300)], "a0n")

    verdict = policy.judge(unread(read), "agent")

    assert (verdict.tier, verdict.summary) == (2, None)


@pytest.mark.parametrize(
    ("name", "between", "is_found"),
    [
        (b"r", NOISE[:80], False),
        (b"robert.smith", NOISE[:80], True),
        (b"r", "é".encode() * 40, True),
    ],
    ids=["short in noise", "long in noise", "short in text"],
)
def test_addresses_that_compressed_data_spells_by_chance_are_no_finding(
    policy, name, between, is_found
):
    body = between.join(b" %b%d@o.ux " % (name, number) for number in range(30))

    verdict = policy.judge(unread(request("PUT files.test/a", NOISE + body + NOISE)), "agent")

    assert bool(verdict.notes) == is_found


def same(one, other):
    return fingerprint(one, "agent", b"key") == fingerprint(other, "agent", b"key")


def test_the_fingerprint_covers_the_last_byte():
    upload = unread(ending_in("a"))

    assert same(upload, unread(ending_in("a")))
    assert not same(upload, unread(ending_in("b")))
    assert not same(upload, replace(upload, body=upload.body_sha256.encode()))


def test_a_push_is_known_by_its_commands_whatever_the_size_of_its_pack():
    large = unread(push("abm"))

    assert same(large, push("abm", pack=b"small"))
    assert not same(large, unread(push("acm")))
