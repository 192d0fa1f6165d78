"""A conversion that loses part of a value never makes a verdict laxer."""

import json

import pytest

from tests.policy.test_condition_readings import policy, request, short


def n(value):
    return json.dumps({"n": value})


@pytest.mark.parametrize(
    ("when", "beyond", "within"),
    [
        ("int(body.n) > 5000", n(5000.9), n(4999.9)),
        ("int(body.n) > 5000", n(5000.1), n(5000.0)),
        ("5001 <= int(body.n)", n(5000.9), n(49.99)),
        ("uint(body.n) > 5000u", n(5000.9), n(49.99)),
        ("int(body.n) < 0", n(-0.5), n(0.5)),
        ("int(body.n) != 0", n(0.5), n(0)),
        ("int(body.n) == 7", n(6.9), n(8.1)),
        ("int(body.n) in [7, 20]", n(6.9), n(8.1)),
        ("int(body.n) * 100 > 500000", n(5000.9), n(49.99)),
        ("int(body.n) * 100 == 550", n(5.5), n(6.5)),
        ("10 - int(body.n) < 5", n(5.5), n(4.5)),
        ("int(body.a) - int(body.b) > 5", '{"a": 10.9, "b": 5.1}', '{"a": 9.9, "b": 5.1}'),
        ("int(body.n) % 2 > 1", n(5.5), n(5)),
        ("int(double(body.n)) > 5000", "n=5000.9", "n=49.99"),
        ("double(int(body.n)) > 5000.0", n(5000.9), n(49.99)),
        ("string(int(body.n)) != '5'", n(5.5), n(5)),
        ("body.n.exists(each, int(each) > 5000)", n([1, 5000.9]), n([1, 49.99])),
        ("sum(body.n.map(each, int(each))) > 1", n([0.9, 0.9]), n([0, 1])),
        ("int(body.n) == 1001", "n=01751", "n=007"),
        ("double(body.n) > 5000.0", "n=5000.0000000000000001", "n=5000.00"),
        ("double(body.n) > 0.1", "n=0.100000000000000001", "n=0.1"),
        ("double(body.n) > 0.0", "n=1e-400", "n=0"),
        ("double(body.n) > 9007199254740992.0", n(2**53 + 1), n(2**53)),
        ("duration(body.n) > duration('24h')", "n=1h9d", "n=1h30m"),
        ("duration(body.n) > duration('24h')", n("1h 99h"), "n=1.5h"),
        ("duration(body.n) > duration('24h')", "n=24h1ns", "n=23h1ns"),
        ("duration(body.n).getHours() > 24", "n=24h59m", "n=23h59m"),
        (
            "timestamp(body.n) > timestamp('2030-01-01T00:00:00Z')",
            n("2030-01-01T00:00:00.0000001Z"),
            n("2029-12-31T23:59:59.123456789Z"),
        ),
    ],
    ids=short,
)
def test_what_a_conversion_drops_escapes_no_limit(load, when, beyond, within):
    denying = load(policy(when, {"tier": 0}, deny="No."))
    allowing = load(policy(f"!({when})", tier=0))

    assert [denying.judge(request(each), "a").outcome for each in (beyond, within)] == ["deny", 0]
    assert [allowing.judge(request(each), "a").outcome for each in (beyond, within)] == [1, 0]


def test_the_note_says_which_conversion_lost_something(load):
    loaded = load(policy("int(body.n) > 5000", deny="No."))

    (note,) = loaded.judge(request(n(5000.9)), "a").notes

    assert "a conversion loses part of a value, such as its fraction, at int(body.n)." in note


def test_a_budget_does_not_count_a_fraction_as_nothing(load):
    budget = {"limit": 10, "per": "1h", "amount": "int(body.n)"}
    loaded = load(policy("has(body.n)", tier=0, budget=budget))

    assert [loaded.judge(request(n(each)), "a").outcome for each in (0.9, 1.0)] == [1, 0]


def test_a_constant_is_converted_as_cel_converts_it(load):
    assert load(policy("body.n == int(2.5)", tier=0)).judge(request(n(2)), "a").passes
