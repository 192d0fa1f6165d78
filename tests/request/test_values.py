import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holdshort.request.values import LARGEST, Incomparable, values_of

JSON, FORM = "application/json", "application/x-www-form-urlencoded"


@pytest.mark.parametrize(
    ("kind", "one", "other"),
    [
        (JSON, b'{"a":1,"b":[true,null]}', b'{ "b": [true, null],\n "a": 1 }\n'),
        (JSON, '"é/"'.encode(), b'"\\u00e9\\/"'),
        (JSON, b"[12.50, 1e2, 0.0]", b"[12.5, 100.0, 0e3]"),
        (FORM, b"a=x+y&b%5Bc%5D=1", b"b[c]=1&a=x%20y"),
        (FORM, b'{"a": 1}', b'{"a":1}'),
    ],
)
def test_spelling_makes_no_difference(kind, one, other):
    assert values_of(one, kind) == values_of(other, kind)


@pytest.mark.parametrize(
    ("kind", "bodies"),
    [
        (JSON, ["1", "1.0", "true", '"1"', '"true"', "[1]", '{"0": 1}', "10.0", "0.1", "-1.0"]),
        (
            JSON,
            ["0", "-0", "0.0", "false", "null", '""', "[]", "{}", '"[]"', "[[]]", '{"a": null}'],
        ),
        (JSON, ["[1, 2]", "[2, 1]", '{"a": 1}', '{"A": 1}', '{"a": 1, "b": {}}']),
        (JSON, ["0.1", "0.1" + "0" * 40 + "1", str(10**30), str(10**30 + 1)]),
        (JSON, ['"\\ud800"', '"\\ud801"', '"\\ufffd"', '"\\u00e9"', '"e\\u0301"']),
        (FORM, ["a=1", "a=01", "a=1+", "a=1%2B", "a=%ff", "a=%fe", "a=", "a=1&b=", '{"a":"1"}']),
        ("text/plain", ["select 1", "select 1\n", "select  1"]),
        ("text/xml", ["<a><b/><c/></a>", "<a><c/><b/></a>"]),
    ],
)
def test_different_values_are_never_equal(kind, bodies):
    assert len({values_of(body.encode(), kind) for body in bodies}) == len(bodies)


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (JSON, b'{"a": 1, "a": 1}'),
        (JSON, b'[{"x": {"a": 1, "\\u0061": 2}}]'),
        (JSON, b'{"amount": 1, "Amount": 2}'),
        (JSON, b'{"a": 1} {"a": 2}'),
        (JSON, b'{"a": 1}\n{"a": 2}'),
        (JSON, b'{"a": NaN}'),
        (JSON, b'{"a": 1e-99999999999999999999999}'),
        (JSON, b'"a\nb"'),
        (JSON, b'"\xff"'),
        (JSON, b"[" * 5000 + b"]" * 5000),
        (JSON, b'"%b"' % (b"a" * LARGEST)),
        (JSON + "; charset=utf-7", b"{}"),
        (FORM, b"a=1&a=1"),
        (FORM, b"a=1&%61=2"),
        (FORM, b"a[]=1&a[]=2"),
        (FORM, b"a[][x]=1&a[][y]=2"),
        (FORM, b"a=1;b=2"),
        (FORM, b"Order half"),
        (FORM, b'{"a": "&b=2"}'),
        ("text/xml", b"<a>"),
        ("multipart/form-data; boundary=b", b"--b--"),
        (JSON, b""),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_body_without_one_plain_reading_has_no_values(kind, body):
    with pytest.raises(Incomparable):
        values_of(body, kind)


documents = st.recursive(
    st.sampled_from([None, True, False, 0, 1, 0.0, 1.0, "", "1", "é"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("a0"), inner),
    max_leaves=3,
)


@given(documents, documents)
def test_json_bodies_are_equal_exactly_when_their_sorted_texts_are(one, other):
    def read(document, **layout):
        return values_of(json.dumps(document, **layout).encode(), JSON)

    is_same = json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)
    assert (read(one) == read(other)) == is_same
    assert read(one) == read(one, indent=2, sort_keys=True, ensure_ascii=False)
