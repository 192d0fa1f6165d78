"""What a policy's author is told of a condition, at load and in a verdict's note."""

import pytest

from holdshort.policy.schema.document import PolicyError
from tests.policy.test_condition_readings import policy, request, short

YAML = {"content-type": "application/yaml"}


def complaint(load, when):
    with pytest.raises(PolicyError) as caught:
        load(policy(when, deny="No."))
    return str(caught.value)


@pytest.mark.parametrize(
    ("when", "advice"),
    [
        ("body.a > 1 and body.b > 1", 'write "&&" for "and"'),
        ("body.a > 1 OR body.b > 1", 'write "||" for "OR"'),
        ("not has(body.a)", 'write "!(…)" for "not"'),
        ("not(has(body.a))", 'write "!(…)" for "not"'),
        ("body.a not in ['x']", 'write "!(a in b)" for "not in"'),
        ("body.a is not None", 'write "!=" for "is not", "null" for "None"'),
        ("body.env = 'prod'", 'write "==" for "="'),
        ("body.env === 'prod'", 'write "==" for "==="'),
        ("body.env <> 'prod'", 'write "!=" for "<>"'),
        ("body.a => 1 & body.b", 'write ">=" for "=>", "&&" for "&"'),
        ("body.force == True", 'write "true" for "True"'),
        ("body.force != FALSE", 'write "false" for "FALSE"'),
        ("body.a = True and body.b = 1", 'write "==" for "=", "true" for "True", "&&" for "and"'),
        ("path contains 'x'", 'write "a.contains(b)" for "contains"'),
        ("body.env == “prod”", "write straight quotes for curly ones"),
        ("body.env == prod", 'write "prod" in quotes'),
        ("prod == body.env", 'write "prod" in quotes'),
        ("method == DELETE && has(body.a)", 'write "DELETE" in quotes'),
        ("host == api.example.com", 'write "api.example.com" in quotes'),
        ("agent != billing-bot", 'write "billing-bot" in quotes'),
        ("body.env in [prod, 'live']", 'write "prod" in quotes'),
        ("id.startsWith(acme)", 'write "acme" in quotes'),
        ("path == /orders/1", 'write "/orders/1" in quotes'),
        ("body.to == me@own.example || has(body.a)", 'write "me@own.example" in quotes'),
        ("body.version == 1.2.3", 'write "1.2.3" in quotes'),
        ("body.state == on hold", 'write "on hold" in quotes'),
        ("body.a == bdy.b", 'did you mean "body"?'),
        ("amount > 5000", "for a field, write body.amount or query.amount"),
        ("query.force", "write has(query.force) && flag(query.force)"),
        ("!query.force", "write (has(query.force) && flag(query.force))"),
        ("headers['x-force']", "write 'x-force' in headers && flag(headers['x-force'])"),
        ("body_size", "body_size is a number, not true or false; compare it with a value"),
        ("duration(body.a) > duration('1h 30m')", 'write one like duration("36h")'),
    ],
    ids=short,
)
def test_a_condition_as_people_type_it_is_told_what_to_write(load, when, advice):
    assert advice in complaint(load, when)


def test_text_comments_and_fields_are_not_taken_for_mistakes(load):
    said = complaint(load, "body.or == 'a and b = True' // not this\n&& body.b = 1")

    assert said.endswith('; write "==" for "="')


@pytest.mark.parametrize(
    "when", ["body.a == -5 &&", "body.a == 1 +", "body.a.all(i, j > 1)", "body.a == 1 body.b == 2"]
)
def test_another_slip_is_not_taken_for_unquoted_text(load, when):
    assert "in quotes" not in complaint(load, when)


def test_the_advice_for_a_bare_field_spares_a_request_without_it(load):
    loaded = load(policy(complaint(load, "query.force").partition("write ")[2], deny="No."))

    outcomes = [loaded.judge(request(e), "a").outcome for e in ("?force=1", "?force=0", "?a=1")]

    assert outcomes == ["deny", 1, 1]


@pytest.mark.parametrize("outcome", [{"deny": "No."}, {"tier": 0}], ids=["denial", "hold"])
@pytest.mark.parametrize(
    ("when", "sent", "why"),
    [
        ("body.n > 5000", "n=9000", "it compares text with a number, at body.n."),
        ("body.n == 7", '{"n": "7"}', "it compares text with a number, at body.n."),
        ("body.n in [7]", "n=7", "it compares text with a number, at body.n."),
        ("body.f == true", '{"f": 1}', "it compares a number with true or false, at body.f."),
        ("int(body.n) > 1", "n=Sesame", "int() cannot use the text that it is given, at body.n."),
        ("body.n.startsWith('1')", '{"n": 1}', "startsWith() cannot use the number and the text"),
        ("body.n * 2 > 1", '{"n": 1.5}', '"*" cannot use the decimal number and the number'),
        ("body.f", "f=1", "it finds text where it needs true or false, at body.f."),
        ("has(body.f) && body.f", "f=1", "it finds text where it needs true or false, at body.f."),
        ("body.a.b == 1", "a=Sesame", "it looks for a field or an item in text, at body.a."),
        ("body.a.all(e, e)", "a=1", "it finds text where it needs a list or a map, at body.a."),
        ("body.force == true", ("force: yes", YAML), "YAML parsers differ on the value"),
        ("flag(params.a)", ("?b=1", "a: off\nc: '&d=1'", YAML), "YAML parsers differ on the value"),
        ("body.a == 1", ("a: 1\na: 2\nb: yes", YAML), "a field that it reads is repeated"),
    ],
    ids=short,
)
def test_a_note_says_plainly_why_a_rule_is_not_sure(load, when, sent, why, outcome):
    (note,) = load(policy(when, **outcome)).judge(request(sent), "a").notes

    assert f"cannot be sure, as {why}" in note
    assert "Sesame" not in note
