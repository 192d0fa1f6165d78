"""Which dialect a request gets, and that no text or request can break a reply."""

import json
from xml.etree import ElementTree

import pytest
from botocore.parsers import create_parser
from hypothesis import given
from hypothesis import strategies as st

from holdshort.agent import replies
from holdshort.agent.replies import render
from holdshort.core.gate.refusal import Refusal, Status
from holdshort.request.http import Request

PENDING = Refusal(Status.PENDING, "Not sent: <a> & é.", "h_1")
MCP = {"accept": "application/json, text/event-stream"}
CALL = {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "refund"}}
GIT = {
    "content-type": "application/x-git-receive-pack-request",
    "accept": "application/x-git-receive-pack-result",
}


def post(host="shop.example.com", path="/", headers=None, body=b""):
    if isinstance(body, dict | list):
        body = json.dumps(body).encode()
    return Request("POST", "https", host, 443, path, tuple((headers or {}).items()), body)


def signed(service):
    return {"authorization": f"AWS4-HMAC-SHA256 Credential=A/20260101/r/{service}/aws4_request"}


def push(capabilities="report-status", refs=("refs/heads/main",), headers=GIT):
    lines = [f"{'0' * 40} {'1' * 40} {ref}\0{capabilities}".encode() for ref in refs]
    body = b"".join(b"%04x%b" % (len(line) + 4, line) for line in lines) + b"0000PACK"
    return post("github.com", "/octo/shop.git/git-receive-pack", headers, body)


def packets(data):
    while (size := int(data[:4], 16)) != 0:
        assert 4 < size <= 65520
        yield data[4:size]
        data = data[size:]
    assert data == b"0000"


AWS = [
    ("rest-xml", post("reports.s3.amazonaws.com")),
    ("rest-xml", post("minio.example.com", headers=signed("s3"))),
    ("rest-xml", post("route53.amazonaws.com", headers=signed("route53"))),
    ("query", post("iam.amazonaws.com")),
    ("ec2", post("ec2.eu-west-1.amazonaws.com")),
    ("json", post("dynamodb.eu-west-1.amazonaws.com", headers={"x-amz-target": "D.PutItem"})),
    ("rest-json", post("eks.eu-west-1.amazonaws.com", headers=signed("eks"))),
    ("smithy-rpc-v2-cbor", post(headers={"smithy-protocol": "rpc-v2-cbor"})),
]
KUBERNETES = post(path="/apis/apps/v1/namespaces/shop/deployments")
SLACK = post("slack.com", "/api/chat.postMessage")
EVERY_KIND = [None, post(), push(), post(headers=MCP, body=CALL), KUBERNETES, SLACK]
EVERY_KIND += [request for _, request in AWS]


@pytest.mark.parametrize(("protocol", "call"), AWS)
def test_botocore_reads_the_error_in_each_of_its_protocols(protocol, call):
    reply = render(PENDING, call)
    headers = {name.lower(): value for name, value in reply.headers}

    raw = {"status_code": reply.status, "headers": headers, "body": reply.body}
    error = create_parser(protocol).parse(raw, None)["Error"]

    assert (error["Code"], error["Message"]) == ("HoldshortPending", PENDING.message)


def test_kubernetes_gets_a_status_and_slack_a_code():
    status, slack = (json.loads(render(PENDING, call).body) for call in (KUBERNETES, SLACK))

    assert (status["kind"], status["status"], status["code"]) == ("Status", "Failure", 403)
    assert (slack["ok"], slack["error"]) == (False, "holdshort_pending")


@pytest.mark.parametrize("call", EVERY_KIND)
def test_every_reply_names_its_status_and_hold_and_only_a_4xx_forbids_a_retry(call):
    for code in (403, 502):
        reply = render(Refusal(Status.ERROR, "No.", "h_1", code), call)
        headers = dict(reply.headers)

        assert (headers["Holdshort-Status"], headers["Holdshort-Hold"]) == ("error", "h_1")
        assert ("X-Should-Retry" in headers) == (reply.status == 403)
        assert ("Stripe-Should-Retry" in headers) == (reply.status == 403)


def test_a_tool_call_gets_a_failed_result_under_its_own_id():
    reply = render(PENDING, post(headers=MCP, body=CALL | {"id": "seven"}))
    answer = json.loads(reply.body)

    assert (reply.status, answer["id"], answer["result"]["isError"]) == (200, "seven", True)


@pytest.mark.parametrize(
    "call",
    [
        post(body=CALL),
        post(headers={"accept": "*/*", "mcp-protocol-version": "2024-11-05"}, body=CALL),
        post(headers=MCP, body=CALL | {"id": None}),
        post(headers=MCP, body=CALL | {"id": True}),
        post(headers=MCP, body=CALL | {"id": 1 << 70}),
        post(headers=MCP, body=CALL | {"jsonrpc": "1.0"}),
        post(headers=MCP, body=CALL | {"method": "tasks/cancel"}),
        post(headers=MCP, body=CALL | {"params": {"name": "refund", "task": {}}}),
        post(headers=MCP, body=[CALL]),
        post(headers=MCP, body=None),
        post(headers=MCP | {"content-encoding": "gzip"}, body=CALL),
        push(headers={}),
        push(headers=GIT | {"accept": "*/*"}),
        push(capabilities="side-band-64k"),
        push(refs=()),
        push(refs=["r" * 60_000]),
        push().with_body(b"00zz"),
    ],
)
def test_a_client_that_might_take_a_200_for_success_gets_a_403(call):
    reply = render(PENDING, call)

    assert reply.status == 403
    assert PENDING.message.encode() in reply.body


def test_a_report_refuses_every_ref_across_as_many_bands_as_it_takes():
    refs = [f"refs/heads/{number:0300}" for number in range(400)]

    bands = list(packets(render(PENDING, push("report-status-v2 side-band-64k", refs)).body))
    _, *lines = packets(b"".join(band.removeprefix(b"\x01") for band in bands))

    assert len(bands) > 1
    assert [line.decode().split()[:2] for line in lines] == [["ng", ref] for ref in refs]


@given(
    st.lists(
        st.text(st.characters(exclude_categories=()))
        | st.sampled_from(["\r\nX: y", "\nok refs/heads/main", "]]></Message>", "\uffff\ud800\0"])
        | st.just("😀" * 20_000),
        max_size=4,
    ).map("".join)
)
def test_any_text_stays_text(text):
    refusal = Refusal(Status.REJECTED, f"Reason: {text}")

    xml, git = render(refusal, AWS[0][1]), render(refusal, push())

    assert [child.tag for child in ElementTree.fromstring(xml.body)] == ["Code", "Message"]
    _, line = packets(git.body)
    assert line.startswith(b"ng refs/heads/main Reason: ")
    assert min(line[:-1]) >= 0x20
    assert json.loads(render(refusal, None).body)["message"].startswith("Reason: ")
    assert xml.reason.isascii()
    assert xml.reason.isprintable()
    assert len(xml.reason) <= 1000


@pytest.mark.parametrize("call", EVERY_KIND)
def test_a_202_is_a_receipt_in_no_dialect(call):
    reply = render(Refusal(Status.QUEUED, "Queued.", "h_1", 202), call)

    assert reply.status == 202
    assert json.loads(reply.body) == {"id": "h_1", "status": "queued", "message": "Queued."}
    assert dict(reply.headers)["Location"] == "http://holdshort.internal/v1/holds/h_1"


def test_a_fault_in_a_dialect_still_gives_a_403(monkeypatch):
    monkeypatch.setattr(replies, "_DIALECTS", [lambda *_: 1 / 0])

    assert render(PENDING, push()).status == 403
