import pytest

from holdshort.request.override import overrides
from tests.support.parsing import FORM, multipart, parsed


@pytest.mark.parametrize(
    "request_",
    [
        parsed(headers=[("X-HTTP-Method-Override", "delete")]),
        parsed(headers=[("x_http_method", " DELETE")]),
        parsed(headers=[("X-Method-Override", "DELETE")]),
        *(
            parsed(target=f"/?{query}=delete")
            for query in ("_method", "_%6Dethod", "a=1;_METHOD", ".method", "_method[]", "method")
        ),
        parsed(target="/?$httpMethod=DELETE&_HttpMethod=DELETE"),
        parsed(target="/?" + "a&" * 10_001 + "_method=DELETE"),
        parsed("_method=delete", FORM),
        parsed("{&_method=delete", FORM),
        parsed('{"a": "&_method=delete&"}', FORM),
        parsed('{"_\\u006dethod": "delete"}'),
        parsed('{"_method": "delete"}'.encode("utf-16")),
        parsed(*multipart(('name="_method"', "delete"))),
    ],
)
def test_every_spelling_is_found(request_):
    assert overrides(request_, in_body=True) == ["DELETE"]


def test_repeats_and_lists_all_count():
    request = parsed(
        '{"_method": "put", "_method": "get"}',
        target="/?_method=patch&_method=get",
        headers=[("X-HTTP-Method", "head, delete")],
    )
    assert overrides(request, in_body=True) == ["HEAD", "DELETE", "PATCH", "GET", "PUT"]


def test_ordinary_fields_are_not_overrides():
    request = parsed({"method": "DELETE", "a": {"_method": "PUT"}}, target="/?method=card")
    assert overrides(request, in_body=True) == []


def test_the_body_is_left_unread_unless_asked_for():
    assert overrides(parsed(None), in_body=False) == []
