import json
from hashlib import sha256

import pytest

from holdshort.request.effect import Effect
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.lenses import graphql
from tests.support.parsing import FORM, in_doubt, multipart, operations, parsed

PAY = "mutation{pay}"
TWO = "query Get{a} mutation Del{b}"


def read(*args, **kwargs):
    return graphql.read(parsed(*args, **kwargs), "POST", [])


def stored(digest):
    return {"persistedQuery": {"version": 1, "sha256Hash": digest}}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"query": "{a b{c}}", "variables": None, "operationName": None}, "query.a query.b"),
        ({"query": "subscription{a}"}, "subscription.a"),
        ({"query": "# query\nmutation Get{viewer: pay}"}, "mutation.pay"),
        ({"query": TWO, "operationName": "Get"}, "query.a"),
        ({"query": TWO, "operationName": "Del"}, "mutation.b"),
        ({"query": "mutation{...F ...{b}} fragment F on M{a ...F}"}, "mutation.a mutation.b"),
        ({"query": "mutation{a @skip(if:true)}"}, "mutation.a"),
        ([{"query": "{a}"}, {"query": PAY}], "query.a mutation.pay"),
        ({"query": "{a}", "extensions": stored(sha256(b"{a}").hexdigest())}, "query.a"),
    ],
)
def test_each_field_that_would_run_is_an_action(body, expected):
    actions = read(body)
    assert [action.operation for action in actions] == expected.split()
    assert all((a.effect is Effect.WRITE) == a.operation.startswith("mutation") for a in actions)


@pytest.mark.parametrize(
    "request_",
    [
        parsed(target=f"/?query={PAY}", method="GET"),
        parsed(PAY, "application/graphql"),
        parsed(f"query={PAY}", FORM),
        parsed({"query": PAY}, "text/plain", target="/?op=Pay&access_token=x"),
        parsed(
            *multipart(
                ('name="operations"', json.dumps({"query": PAY, "variables": {"f": None}})),
                ('name="map"', '{"0": ["variables.f"]}'),
                ('name="0"; filename="a.txt"', "text"),
            )
        ),
    ],
)
def test_every_transport_is_read(request_):
    assert graphql.recognises(request_, [])
    assert [a.operation for a in graphql.read(request_, "POST", [])] == ["mutation.pay"]


def test_arguments_have_their_variables_and_defaults_resolved():
    query = "mutation($a:Int=1,$b:Int=2,$c:Int){pay(i:{a:$a,b:[$b],c:$c},k:USD,n:1e999,z:null)}"
    [action] = read({"query": query, "variables": '{"a": 9}'})
    assert action.args.value == {"i": {"a": 9, "b": [2]}, "k": "USD", "n": "1e999", "z": None}


def test_a_repeated_argument_is_ambiguous():
    [action] = read({"query": "mutation{pay(amount:9000,amount:1)}"})
    assert "amount" in action.args.ambiguous


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        (parsed({"query": "{a}", "amount": 9000}), "query.a"),
        (parsed({"query": "{a}"}, target="/?amount=9000"), "query.a"),
        (parsed({"query": "{a}"}, target=f"/?query={PAY}"), "mutation.pay query.a"),
        (parsed(f'{{"query": "{PAY}", "query": "{{a}}"}}'), "mutation.pay query.a"),
        (parsed({"query": "{a}", "QUERY": PAY}), "query.a mutation.pay"),
        (parsed({"query": TWO}), "query.a mutation.b"),
        (parsed({"query": TWO, "operationName": "del"}), "query.a mutation.b"),
        (
            parsed({"query": TWO, "operationName": "Get"}, target="/?operationName=Del"),
            "mutation.b query.a",
        ),
        (parsed({"query": "{a ...Missing}"}), "query.a"),
        (parsed({"query": "{a}", "extensions": stored("another")}), "query.a"),
        (parsed({"query": "{a}", "variables": "{"}), "query.a"),
        (parsed('{"query": "query($n:Int){a(n:$n)}", "variables": {"n": 9, "n": 1}}'), "query.a"),
        (
            parsed(
                *multipart(("name=operations", '{"query":"{a}"}'), ("name=map", '{"0":["query"]}'))
            ),
            "query.a",
        ),
        (parsed({"query": "{a"}), ""),
        (parsed({"query": ["{a}"]}), ""),
        (parsed([]), ""),
        (parsed("{", "application/json"), ""),
    ],
)
def test_an_unclear_request_gives_every_reading_and_a_doubt(request_, expected):
    actions = graphql.read(request_, "POST", [])
    assert operations(actions) == expected.split()
    assert in_doubt(actions)


def test_a_persisted_query_is_named_by_its_hash():
    [action] = read({"extensions": stored("abc"), "variables": {"n": 1}})
    assert (action.operation, action.args.value) == ("persisted.abc", {"n": 1})
    assert action.doubt


def test_a_query_does_not_make_a_delete_a_read():
    assert graphql.read(parsed({"query": "{a}"}), "DELETE", [])[0].effect is None


@pytest.mark.parametrize(
    "query",
    ["{a" * 65 + "}" * 65, "{a{" + "b " * 15_000 + "}}", "#\n" * 15_001, "{" + "a " * 1001 + "}"],
)
def test_a_document_past_a_limit_is_unreadable(query):
    with pytest.raises(Unreadable):
        read({"query": query})


@pytest.mark.parametrize(
    "target", ["/graphql", "/?query=mutation+testing", '/?query={job="api"}', "/?query={up}&time=1"]
)
def test_searches_and_pages_are_not_recognised(target):
    assert not graphql.recognises(parsed(target=target, method="GET"), ["graphql"])
