import gzip

import pytest

from holdshort.request.action import Fields
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.http import BodyUnread
from tests.support.parsing import FORM, multipart, parsed

JSON = "application/json"


@pytest.mark.parametrize(
    ("body", "kind", "value"),
    [
        (b"", "image/png", {}),
        ('{"a": [1, 2.5, null]}', "Application/JSON; charset=UTF-8", {"a": [1, 2.5, None]}),
        ('{"a": 1}', "text/plain", {"a": 1}),
        ('{"a": 1}', FORM, {"a": 1}),
        ('{"a": 1}'.encode("utf-8-sig"), "application/x-amz-json-1.1", {"a": 1}),
        ('{"a": 1}'.encode("utf-16"), "application/a+json; charset=utf-16", {"a": 1}),
        ('{"a": ["\\ud83d", "\\ud83d\\ude00"]}', JSON, {"a": ["\ufffd", "😀"]}),
        ("[100000000000000000000]", JSON, [1e20]),
        ('{"a": "' + '[\\"' * 99 + '"}', JSON, {"a": '["' * 99}),
        ('{"a": "http://x/?b=1&type=2"}', JSON, {"a": "http://x/?b=1&type=2"}),
        ('{"a": 1}\n\n{"a": 2}\n', "application/x-ndjson", [{"a": 1}, {"a": 2}]),
        ("a[b][1]=y&a[b][0]=x&c%5B%5D=1&c[]=2", FORM, {"a": {"b": ["x", "y"]}, "c": ["1", "2"]}),
        ("a=b+%C3%A9&m[7]=x&f", None, {"a": "b é", "m": {"7": "x"}, "f": ""}),
        ('<a xmlns="u" k="v"><b> 1 </b><c/></a>', None, {"a": {"@k": "v", "b": "1", "c": ""}}),
        (
            *multipart(('name="a[b]"', "1"), ('name="f"; filename="x.txt"', "text")),
            {"a": {"b": "1"}, "f": {"filename": "x.txt", "content_type": "", "size": 4}},
        ),
    ],
)
def test_each_format_is_read(body, kind, value):
    assert parsed(body, kind).body == Fields(value)


@pytest.mark.parametrize(
    ("body", "kind", "names"),
    [
        ('{"x": {"a": 1, "\\u0061": 2}}', JSON, "a"),
        ('{"Amount": 1, "amount": 2}', JSON, "amount"),
        ('{"a": "&amount=9000&"}', FORM, "amount"),
        ('{"amount": 1, "a": "&amount=9000&"}', JSON, "amount"),
        ('{"a": 1}\n{"b": 2}', JSON, "a b"),
        ("a=1&a=2", FORM, "a"),
        ("a=1&A=2", FORM, "a"),
        ("a=1&a[b]=2", FORM, "a"),
        ("a[0]=1&a[0]=2", FORM, "a"),
        ("a=1;b=2", FORM, "a b"),
        ("<a><b>1</b><b>2</b></a>", "text/xml", "b"),
        (*multipart(("name=a", "1"), ("name=a", "2")), "a"),
        (*multipart(("name=a\r\nContent-Transfer-Encoding: base64", "MQ==")), "a"),
    ],
)
def test_names_that_an_origin_might_read_otherwise_are_ambiguous(body, kind, names):
    assert parsed(body, kind).body.ambiguous == set(names.split())


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ('{"hunter2": ', JSON),
        ("[NaN]", JSON),
        ("[1e999]", JSON),
        (b'["\xff"]', JSON),
        ('{"a": 1}', "application/json; charset=utf-7"),
        ("{a: 1}&b=2", FORM),
        (b"\x89PNG\0", None),
        (b"\x89PNG\0", FORM),
        ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "text/xml"),
        (multipart(("name=a", "1"))[0][:-7], "multipart/form-data; boundary=b"),
        (multipart(("name=a", "1"))[0], "multipart/form-data; boundary=c; boundary=b"),
        multipart(("name=a", "1\n--b\nContent-Disposition: form-data; name=c\n\n2")),
        multipart(("name=a; name*=utf-8''c", "1")),
    ],
)
def test_a_body_that_does_not_parse_has_a_problem_that_quotes_nothing(body, kind):
    fields = parsed(body, kind).body
    assert fields.value == {}
    assert "hunter2" not in fields.problem


@pytest.mark.parametrize(
    ("body", "kind", "why"),
    [
        ("[" * 65 + "]" * 65, JSON, "64 deep"),
        ("[" + "0," * 200_001 + "0]", JSON, "200,000 values"),
        ("a" + "[b]" * 64 + "=1", FORM, "64 deep"),
        ("a=1&" * 10_001, FORM, "10,000 fields"),
        ("a=" + "x" * (8 << 20), FORM, "8 MiB"),
        ("<a>" * 65, "text/xml", "64 deep"),
        (*multipart(*[("name=a", "")] * 10_001), "10,000 parts"),
    ],
    ids=lambda value: value[:12],
)
def test_a_body_past_a_limit_is_unreadable(body, kind, why):
    with pytest.raises(Unreadable, match=why):
        _ = parsed(body, kind).body


def test_a_query_past_a_limit_has_a_problem():
    request = parsed(target="/?" + "a&" * 10_001)
    assert request.query.problem
    with pytest.raises(Unreadable):
        _ = request.params


def test_params_merge_the_query_with_the_body():
    params = parsed({"a": 1, "b": 2}, target="/?A=3&c=4").params
    assert params == Fields({"a": 1, "b": 2, "A": "3", "c": "4"}, frozenset("a"))


def test_only_the_query_can_be_had_of_an_unread_body():
    request = parsed(None, target="/?a=1")
    assert request.query.value == {"a": "1"}
    for name in ("content", "body", "params"):
        with pytest.raises(BodyUnread):
            getattr(request, name)


def test_aws_framing_and_compression_are_undone():
    packed = gzip.compress(b"hello")
    framed = b"%x\r\n%s\r\n0\r\nx-amz-checksum-crc32:AAAAAA==\r\n\r\n" % (len(packed), packed)
    headers = [("Content-Encoding", "gzip,aws-chunked")]
    assert parsed(framed, headers=headers).content == b"hello"
    with pytest.raises(Unreadable, match="framing"):
        _ = parsed(framed + b"more", headers=headers).content


def test_once_remembers_even_a_refusal():
    request, calls = parsed(), []

    def refuse(_):
        calls.append(1)
        raise Unreadable("Too much.")

    for _ in range(2):
        with pytest.raises(Unreadable, match="Too much"):
            request.once(refuse)
    assert calls == [1]
