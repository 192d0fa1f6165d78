import pytest

from holdshort.request.effect import Effect
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.lenses import batch
from tests.support.parsing import in_doubt, parsed


def google(*requests, newline="\r\n", **kwargs):
    parts = "".join(f"--b=\nContent-Type: application/http\n\n{each}\n" for each in requests)
    body = (parts + "--b=--\n").replace("\n", newline)
    return batch.read(parsed(body, 'multipart/mixed; boundary="b="', **kwargs), "POST", [])


def microsoft(*requests, **kwargs):
    request = parsed({"requests": list(requests)}, target="/v1.0/$batch", **kwargs)
    return batch.read(request, "POST", [])


@pytest.mark.parametrize("newline", ["\r\n", "\n"])
def test_googles_parts_inherit_the_headers_and_parameters_they_lack(newline):
    envelope, first, second = google(
        "GET /a?alt=media\n",
        "POST https://api.example.com/b HTTP/1.1\nX-A: own\nHost: api.example.com\n\n{}",
        newline=newline,
        target="/batch?alt=json",
        headers=[("X-A", "outer")],
    )
    assert (envelope.operation, envelope.effect) == ("batch", Effect.READ)
    assert (first.part.target, first.part.headers) == ("/a?alt=media", (("X-A", "outer"),))
    assert (second.part.method, second.part.target) == ("POST", "/b?alt=json")
    assert (second.part.header("x-a"), second.part.body) == ("own", b"{}")


@pytest.mark.parametrize(
    "request_",
    [
        "GET https://other.example.com/a",
        "GET //other.example.com/a",
        "GET /a\nHost: other.example.com",
        "GET /a\n X-HTTP-Method-Override: DELETE",
        "POST /a\nContent-Length: 1\n\n{}",
        "POST /a\nContent-Type: multipart/mixed; boundary=c\n\n",
        "GET /a\n\n--b=x\n\nDELETE /a",
        "hello",
        "",
    ],
)
def test_a_google_part_that_is_unclear_or_for_elsewhere_is_a_doubt(request_):
    assert in_doubt(google("GET /a", request_))


def test_microsofts_urls_are_relative_to_the_version():
    _, first, second, third = microsoft(
        {"id": "1", "method": "get", "url": "users?$filter=city eq null"},
        {"id": "2", "method": "POST", "url": "/me/sendMail", "body": {"a": 1}},
        {"id": "3", "method": "PUT", "url": "/me/photo", "body": "aGk", "headers": {"X-A": "1"}},
        headers=[("Authorization", "Bearer x"), ("X-B", "outer")],
    )
    assert (first.part.method, first.part.target) == ("GET", "/v1.0/users?$filter=city%20eq%20null")
    assert (second.part.target, second.part.body) == ("/v1.0/me/sendMail", b'{"a":1}')
    assert third.part.body == b"hi"
    assert third.part.headers == (("Authorization", "Bearer x"), ("X-A", "1"))


@pytest.mark.parametrize(
    "item",
    [
        {"method": "GET", "url": "https://other.example.com/v1.0/me"},
        {"method": "GET", "url": "$1/messages"},
        {"method": "GET", "Method": "DELETE", "url": "/me"},
        {"method": "GET"},
        "GET /me",
    ],
)
def test_a_microsoft_part_that_is_unclear_or_for_elsewhere_is_a_doubt(item):
    assert in_doubt(microsoft(item))


def test_an_empty_batch_is_a_doubt_and_a_huge_one_is_unreadable():
    assert in_doubt(microsoft())
    with pytest.raises(Unreadable):
        google(*["GET /a"] * 1001)
