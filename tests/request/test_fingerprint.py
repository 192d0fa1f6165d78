from dataclasses import replace

import pytest

from holdshort.request.fingerprint import fingerprint, retry_key
from holdshort.request.http import BodyUnread, Request

REQUEST = Request("POST", "https", "a.test", 443, "/a", (("A", "1"), ("B", "2")), b"x")


def of(request=REQUEST, agent="bot", key=b"key", **changes):
    return fingerprint(replace(request, **changes), agent, key)


def signed(key="AKID", day="20250101", region="eu-west-1", signature="ab"):
    scope = f"{key}/{day}/{region}/s3/aws4_request"
    value = f"AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature={signature}"
    return of(headers=(("Authorization", value),))


def test_any_change_that_matters_gives_another_fingerprint():
    prints = [
        *(of(), of(agent="other"), of(key=b"other"), of(method="PUT"), of(scheme="http")),
        *(of(host="b.test"), of(port=444), of(target="/a?"), of(body=b"y")),
        of(agent="ot", body=b"xb"),
        of(headers=(("A", "1b2"),)),
        of(headers=(("A", "1"), ("A", "2"))),
        of(headers=(("A", "2"), ("A", "1"))),
        of(headers=(*REQUEST.headers, ("Connection", "c"), ("C", "3"))),
        of(headers=(*REQUEST.headers, ("Authorization", "Bearer other"))),
        *(signed(), signed(key="OTHER"), signed(region="us-east-1")),
    ]
    assert len(set(prints)) == len(prints)
    assert all(each.startswith("v1:") for each in prints)


def test_what_changes_between_tries_does_not_count():
    names = ("Holdshort-Wait", "Content-Length", "Date", "Idempotency-Key", "amz-sdk-request")
    extra = tuple((name, "7") for name in names)
    assert of(headers=(("b", "2"), ("Host", "a.test"), *extra, ("a", "1"))) == of()
    assert signed(day="20250102", signature="cd") == signed()


def test_an_unread_body_has_no_fingerprint():
    with pytest.raises(BodyUnread):
        of(body=None)


@pytest.mark.parametrize("name", ["Idempotency-Key", "amz-sdk-invocation-id"])
def test_the_retry_key_is_the_clients_own(name):
    assert retry_key(replace(REQUEST, headers=((name, "k1"),))) == "k1"
    assert retry_key(REQUEST) is None
