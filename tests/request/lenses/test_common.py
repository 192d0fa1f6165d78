import pytest
from hypothesis import given
from hypothesis import strategies as st

from holdshort.request.formats.ambiguity import readings
from holdshort.request.lenses import lens
from holdshort.request.lenses.common import QueryNames, whole_query
from tests.support.parsing import parsed

PIECES = ["s", "S", "ql", "QL", "%73", "%", "\xc5\xbf", "=", "&", ";", "+", "[", "]", "x"]


def read(query):
    return parsed(target=f"/?{query}", method="GET")


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_a_query_that_is_passed_over_has_the_name_in_no_reading(query):
    assert QueryNames("sql").may_be_in(read(query)) or not readings(
        whole_query(read(query)).value, "sql"
    )


def test_a_plain_query_without_the_name_is_passed_over():
    assert not QueryNames("sql").may_be_in(read("page=2&sort=name"))


@pytest.mark.parametrize("query", ["a=1&" * 10_000, "a" + "[b]" * 65 + "=1"], ids=["long", "deep"])
def test_a_query_past_a_limit_is_not_passed_over(query):
    assert read(query).query.problem
    assert QueryNames("sql").may_be_in(read(query))


@pytest.mark.parametrize(
    ("name", "query"),
    [
        ("sql", "SQL=drop+table+t"),
        ("sql", "%73ql=drop+table+t"),
        ("sql", "\xc5\xbfql=drop+table+t"),
        ("sql", "a=1;stmt=drop+table+t"),
        ("graphql", "Query=mutation{a}"),
        ("graphql", "%71uery=mutation{a}"),
        ("graphql", 'extensions={"persistedQuery":{"sha256Hash":"a"}}'),
    ],
)
def test_a_write_in_the_url_of_a_get_is_recognised_however_its_name_is_spelt(name, query):
    assert lens(name).recognises(read(query), [])
