"""What may change between calls, with the real packs, and what may not."""

import base64
import gzip
import hashlib
import json
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import urlencode, urlsplit

import pytest

from holdshort.base.errors import HoldshortError
from holdshort.policy.loader import load_policy
from holdshort.request.fingerprint import fingerprint
from holdshort.request.fingerprint.rpc import readdressed
from holdshort.request.fingerprint.varies import Varies
from holdshort.request.http import Request, Response

POLICY = """
packs:
  mcp: {at: [mcp.test/mcp]}
rules:
  - match: {host: shop.test, path: /orders}
    varies: {headers: X-Try, fields: nonce}
"""
JSON, FORM = "application/json", "application/x-www-form-urlencoded"
GMAIL = "gmail.googleapis.com/gmail/v1/users/me/messages/send"


def post(url, body=b"", kind=JSON, method="POST", **named):
    parts = urlsplit(f"https://{url}")
    headers = (("content-type", kind), *((k.replace("_", "-"), v) for k, v in named.items()))
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return Request(method, "https", parts.hostname, 443, url[len(parts.netloc) :], headers, body)


def signed(n, service="s3"):
    scope = f"AKID/2025010{n}/eu-west-1/{service}/aws4_request"
    return f"AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature={str(n) * 64}"


def ec2(n, count=1):
    body = f"Action=RunInstances&MaxCount={count}&ClientToken=t{n}".encode()
    checksum = hashlib.sha256(body).hexdigest()
    return post("ec2.eu-west-1.amazonaws.com/", body, FORM, x_amz_content_sha256=checksum)


def presigned(n, expires=60):
    query = {"X-Amz-Credential": f"AKID/2025010{n}/eu-west-1/s3/aws4_request"}
    query |= {"X-Amz-Date": f"2025010{n}T0Z", "X-Amz-Expires": expires, "X-Amz-Signature": n}
    return post(f"b.s3.amazonaws.com/k?{urlencode(query)}", b"x", method="PUT")


def chunked(n, content=b"data"):
    mark = b";chunk-signature=" + b"%d" % n * 64
    body = b"%x%s\r\n%s\r\n0%s\r\n\r\n" % (len(content), mark, content, mark)
    streaming = "STREAMING-AWS4-HMAC-SHA256-PAYLOAD"
    headers = {"authorization": signed(n), "x_amz_content_sha256": streaming}
    return post("b.s3.amazonaws.com/k", body, "text/csv", "PUT", **headers)


def upload(n, content="a", url="files.test/", name="f", kind="multipart/form-data; boundary={}"):
    part = f'Content-Disposition: form-data; name="{name}"\r\n\r\n{content}'
    return post(url, f"--b{n}b\r\n{part}\r\n--b{n}b--\r\n".encode(), kind.format(f"b{n}b"))


def call(n, url="mcp.test/mcp", meta=None, **arguments):
    params = {"name": "pay", "arguments": arguments, "_meta": meta or {"progressToken": n}}
    return post(url, {"jsonrpc": "2.0", "id": n, "method": "tools/call", "params": params})


def mime(n, to="a@example.com", attached=b"pdf"):
    message = EmailMessage()
    message["To"], message["Date"] = to, formatdate(n * 1000)
    message["Message-ID"] = make_msgid(domain="example.com")
    message.set_content("Hello")
    message.add_alternative("<p>Hello</p>", subtype="html")
    message.add_attachment(attached, maintype="application", subtype="pdf")
    return message.as_bytes()


def gmail(n, **changes):
    return post(GMAIL, {"raw": base64.urlsafe_b64encode(mime(n, **changes)).decode()})


def ses(n, **changes):
    form = {"Action": "SendRawEmail", "RawMessage.Data": base64.b64encode(mime(n, **changes))}
    return post("email.eu-west-1.amazonaws.com/", urlencode(form).encode(), FORM)


def mailgun(n, **changes):
    url = "api.mailgun.net/v3/example.com/messages.mime"
    return upload(n, mime(n, **changes).decode(), url, "message")


def push(n, new="b", option=b"ci.skip"):
    command = f"{'a' * 40} {new * 40} refs/heads/main\0 push-options".encode()
    head = b"".join(b"%04x%s0000" % (len(line) + 4, line) for line in (command, option))
    kind = "application/x-git-receive-pack-request"
    return post("git.test/r.git/git-receive-pack", head + b"PACK%d" % n, kind)


def zipped(n, content=b"{}"):
    return post("files.test/", gzip.compress(content, mtime=n), content_encoding="gzip")


def declared(n, path="/orders", qty=1):
    return post(f"shop.test{path}?nonce={n}", {"nonce": n, "qty": qty}, x_try=str(n))


def jwt(n, header=None, **claims):
    claims = {"iss": "i", "sub": "s", "scope": "read", "iat": n, "exp": n, "jti": n} | claims
    parts = (header or {"alg": "RS256"}, {k: v for k, v in claims.items() if v}, n)
    token = b".".join(base64.urlsafe_b64encode(json.dumps(p).encode()).rstrip(b"=") for p in parts)
    return post("api.test/", authorization=f"Bearer {token.decode()}")


@pytest.fixture(scope="module")
def of(tmp_path_factory):
    (file := tmp_path_factory.mktemp("policy") / "policy.yaml").write_text(POLICY)
    policy = load_policy(file)
    return lambda request: fingerprint(request, "a", b"key", policy.judge(request, "a").varies)


@pytest.mark.parametrize(
    ("make", "change"),
    [
        (ec2, {"count": 9}),
        (presigned, {"expires": 9}),
        (chunked, {"content": b"date"}),
        (upload, {"content": "b"}),
        (upload, {"name": "g"}),
        (call, {"id": 7}),
        (call, {"meta": {"progressToken": 1, "account": "b"}}),
        (gmail, {"to": "b@example.com"}),
        (gmail, {"attached": b"exe"}),
        (ses, {"to": "b@example.com"}),
        (mailgun, {"to": "b@example.com"}),
        (lambda n, **c: post(GMAIL, mime(n, **c), "message/rfc822"), {"attached": b"exe"}),
        (push, {"new": "c"}),
        (push, {"option": b"PACK"}),
        (zipped, {"content": b"[]"}),
        (declared, {"qty": 2}),
        (jwt, {"sub": "other"}),
        (jwt, {"scope": "write"}),
        (jwt, {"header": {"alg": "none"}}),
    ],
)
def test_a_second_call_is_the_same_request_unless_its_meaning_changes(of, make, change):
    assert make(1) != make(2)
    assert of(make(1)) == of(make(2)) != of(make(2, **change))


LOOK_ALIKES = {
    "an id on a host that is not known to speak JSON-RPC": lambda n: call(n, "api.test/users"),
    "an answer's id": lambda n: post("mcp.test/mcp", {"jsonrpc": "2.0", "id": n, "result": {}}),
    "a token in a file": lambda n: post("b.s3.amazonaws.com/k", {"ClientToken": n}, method="PUT"),
    "a token in a function's input": lambda n: post(
        "lambda.eu-west-1.amazonaws.com/2015-03-31/functions/f/invocations", {"ClientToken": n}
    ),
    "a nested token": lambda n: post("dynamodb.amazonaws.com/", {"Item": {"ClientToken": n}}),
    "a token with a field in it": lambda n: ec2(f";MaxCount={n}"),
    "a repeated field": lambda n: post("shop.test/orders", b'{"nonce": %d, "Nonce": 0}' % n),
    "a field of another rule": lambda n: declared(n, "/refunds"),
    "a boundary in the content": lambda n: upload(n, f"pay --b{n}b"),
    "two boundaries": lambda n: upload(n, kind="multipart/form-data; boundary={}; boundary=x"),
    "a signature in the content": lambda n: chunked(1, b";chunk-signature=" + b"%d" % n * 64),
    "a mail that is only stored": lambda n: post("files.test/", mime(n), "message/rfc822"),
    "a date in a mail's text": lambda n: post(
        GMAIL, b"To: a@example.com\n\nDate: %d Jan 2025 10:00 +0000\n" % n, "message/rfc822"
    ),
    "a JWT known only by its id": lambda n: jwt(n, sub=None),
    "a header named in Connection": lambda n: post("api.test/", connection=f"if-match-{n}"),
    "an oversized trace id": lambda n: post("api.test/", traceparent=str(n) * 600),
}


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_what_only_looks_as_if_it_could_vary_counts(of, name):
    assert of(LOOK_ALIKES[name](1)) != of(LOOK_ALIKES[name](2))


@pytest.mark.parametrize(
    ("varies", "complaint"),
    [("headers: Authorization", "cannot vary"), ("issuers: '*.example.com'", "must be one host")],
)
def test_a_policy_cannot_let_a_credential_vary(tmp_path, varies, complaint):
    (file := tmp_path / "policy.yaml").write_text(f"rules: [{{varies: {{{varies}}}}}]")
    with pytest.raises(HoldshortError, match=complaint):
        load_policy(file)


RESULT = b'{"jsonrpc":"2.0","id":%d,"result":{"id":1}}'
EVENTS = (("content-type", "text/event-stream"),)


@pytest.mark.parametrize(
    ("headers", "kept", "replayed"),
    [
        ((), RESULT % 1, RESULT % 2),
        ((("Content-Encoding", "gzip"),), gzip.compress(RESULT % 1, mtime=0), RESULT % 2),
        (
            EVENTS,
            b'data: {"method":"notifications/progress"}\r\n\r\ndata: %s\r\n\r\n' % (RESULT % 1),
            b"event: message\ndata: %s\n\n" % (RESULT % 2),
        ),
        (EVENTS, b": nothing yet\n\n", None),
    ],
)
def test_a_replayed_answer_has_the_retrys_id_or_is_not_replayed(headers, kept, replayed):
    bound = Varies(lenses=frozenset({"mcp"}))

    answer = readdressed(Response(200, "OK", headers, kept), call(2), bound)

    assert answer == (replayed and Response(200, "OK", EVENTS * (headers == EVENTS), replayed))
