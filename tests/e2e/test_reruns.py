"""A tool's second run is the same request, although the tool names each run anew."""

import base64
import sqlite3
from contextlib import closing

import pytest

from holdshort.request.fingerprint import fingerprint
from holdshort.request.http import Request
from holdshort.store.sqlite import FILE_NAME

AWS = "aws-cli/1.46.3 md/Botocore#1.43.62 ua/2.1 m/{} cfg/retry-mode#legacy botocore/1.43.62"
SECRET = "not a secret, but long enough to be taken for one"
KUBECTL = {"User-Agent": AWS.format("g,Z,D,b"), "Kubectl-Session": "c6bd157d"}
# What version 0.1 stored for a DELETE of https://shop.example.com/x with those headers.
STORED_FINGERPRINT = "v1:d2a9512816417c8e5f0d3a03c2dcb5565fbfda141a57fa0ccb08577e1f7cc798"


def eks(key="AKIAONE", date="20260101T000000Z", signature="ab12", host="sts.amazonaws.com"):
    url = (
        f"https://{host}/?Action=GetCallerIdentity&X-Amz-Date={date}&X-Amz-Signature={signature}"
        f"&X-Amz-Credential={key}%2F{date[:8]}%2Fus-east-1%2Fsts%2Faws4_request"
    )
    return "Bearer k8s-aws-v1." + base64.urlsafe_b64encode(url.encode()).decode().rstrip("=")


def is_same(name, first, second):
    requests = (
        Request("DELETE", "https", "shop.example.com", 443, "/x", ((name, value),))
        for value in (first, second)
    )
    return len({fingerprint(request, "agent", b"key") for request in requests}) == 1


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("User-Agent", AWS.format("g,Z,D,b"), AWS.format("D,g,Z,b")),
        ("User-Agent", AWS.format("g sid/dea8edea5af6"), AWS.format("Z sid/d7bd6b86709b")),
        ("Kubectl-Session", "c6bd157d-7c32", "52f8aaf5-d69f"),
        ("npm-session", "5d1e0b6f", "a07c2291"),
        ("X-Goog-Api-Client", "gccl/7 gccl-invocation-id/a-1", "gccl/7 gccl-invocation-id/b-2"),
        ("Authorization", eks(), eks(date="20260102T093000Z", signature="cd34")),
    ],
)
def test_what_only_names_a_run_does_not_count(name, first, second):
    assert is_same(name, first, second)


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("User-Agent", AWS.format("g"), AWS.format("g").replace("1.46", "2.36")),
        ("User-Agent", AWS.format("a" * 200), AWS.format("b" * 200)),
        ("Kubectl-Command", "kubectl apply", "kubectl delete"),
        ("Kubectl-Session", "a" * 200, "b" * 200),
        ("Authorization", eks(), eks(key="AKIATWO")),
        ("Authorization", eks(), eks(host="sts.example.com")),
        ("Authorization", eks(), eks(signature="ab12#never shown")),
        ("Authorization", eks(), eks(signature="ab\t\t12")),
        ("Authorization", eks(), eks() + "!?!?"),
        ("Authorization", "Bearer k8s-aws-v1.é", "Bearer k8s-aws-v1.A"),
    ],
)
def test_anything_else_does(name, first, second):
    assert not is_same(name, first, second)


@pytest.mark.sqlite_only("it edits the database file")
def test_a_hold_that_was_stored_with_those_values_still_matches_its_retry(launch, tmp_path):
    (tmp_path / "secret").write_text(SECRET)
    product = launch("--secret-file", tmp_path / "secret", wait="0s")

    def call():
        with product.client() as agent:
            agent.headers.clear()
            return agent.delete("https://shop.example.com/x", headers=KUBECTL)

    call()
    product.admin.approve(product.admin.wait_for_hold())
    product.stop()
    with closing(sqlite3.connect(product.data_dir / FILE_NAME, autocommit=True)) as store:
        store.execute("UPDATE holds SET fingerprint = ?", [STORED_FINGERPRINT])
    product.start()

    assert call().status_code == 200
    assert [hold["state"] for hold in product.admin.holds()] == ["sent"]
