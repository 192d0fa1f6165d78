"""Random conditions and requests, each rewritten into others that mean the same."""

import json
import random
from urllib.parse import urlencode

import pytest

from holdshort.policy.cel.errors import Undecided
from holdshort.policy.cel.evaluation import TreeEvaluation
from holdshort.policy.cel.expression import Expression
from holdshort.policy.schema.cases import WrittenRequest
from holdshort.policy.schema.document import PolicyError

# What each field may be, as the origin holds it once it has read the request.
FIELDS = {
    ("force",): [True, False],
    ("account",): [1001, 1002, 2000],
    ("env",): ["prod", "test"],
    ("options", "purge"): [True, False],
    ("items", 0, "price"): [5, 70],
    ("ids", 0): [7, 8],
}
SEED = 0
TEAMS = ["acme", "other"]
STRICTNESS = {0: 0, 1: 1, 2: 2, "deny": 3}


def condition(chance, depth=2):
    """As nested tuples, which `spelt` writes and `holds` evaluates."""
    if depth and chance.random() < 0.6:
        kind = chance.choice(["&&", "||", "!"])
        return kind, *(condition(chance, depth - 1) for _ in range(1 if kind == "!" else 2))
    place = chance.choice(list(FIELDS))
    return chance.choice(
        [("is", place, chance.choice(FIELDS[place]))] * 4
        + [("has", chance.choice(["force", "note"])), ("team", chance.choice(TEAMS))]
    )


def holds(tree, team, body):
    match tree:
        case "!", one:
            return not holds(one, team, body)
        case "is", place, value:
            for key in place:
                body = body[key]
            return body == value
        case "has", name:
            return name in body
        case "team", name:
            return team == name
    return (all if tree[0] == "&&" else any)(holds(each, team, body) for each in tree[1:])


def text(chance, value):
    if not isinstance(value, str):
        return chance.choice(
            [json.dumps(value), f"({json.dumps(value)})", f"[{json.dumps(value)}][0]"]
        )
    escaped = f"'\\x{ord(value[0]):x}{value[1:]}'"
    joined = f"('{value[:2]}' + '{value[2:]}')"
    return chance.choice(
        [f"'{value}'", f'"{value}"', f"r'{value}'", f"'''{value}'''", escaped, joined]
    )


def selected(chance, root, place):
    for key in place:
        by_name = [f".{key}", f" . {key}"] if isinstance(key, str) else []
        root += chance.choice([*by_name, f"[{text(chance, key)}]"])
    return root


def equality(chance, field, value):
    value = text(chance, value)
    return chance.choice(
        [
            f"{field} == {value}",
            f"{value} == {field}",
            f"!({field} != {value})",
            f"{field} in [{value}]",
            f"{value} in [{field},]",
            f"{field} in {{{value}: 0}}",
            f"[{field}] == [{value}]",
            f"{{'a': {field}}} == {{'a': {value}}}",
            f"[{value}].exists(v, v == {field})",
            f"[{field}].all(host, host == {value})",
            f"size([{field}].filter(v, v == {value})) > 0",
            f"dyn({field}) == {value}",
        ]
    )


def spelt(chance, tree):
    match tree:
        case "!", one:
            one = spelt(chance, one)
            ways = [f"!{one}", f"{one} == false", f"{one} ? false : true"]
        case "is", place, value:
            ways = [equality(chance, selected(chance, "body", place), value)]
            if 0 in place:  # each list has one item
                at = place.index(0)
                test = equality(chance, selected(chance, "i", place[at + 1 :]), value)
                over = selected(chance, "body", place[:at])
                ways += [f"{over}.{macro}(i, {test})" for macro in ("exists", "all", "exists_one")]
        case "has", name:
            ways = [
                f"has(body.{name})",
                f"{text(chance, name)} in body",
                f"body.exists(k, k == {text(chance, name)})",
                f"!body.all(k, !k.matches('^{name}$'))",
            ]
        case "team", name:
            ways = [
                equality(chance, "team", name),
                f"team.matches('^{name}$')",
                f"path.endsWith('/' + {text(chance, name)})",
                f"path.split('/')[2] == {text(chance, name)}",
            ]
        case kind, *pair:
            one, other = chance.sample([spelt(chance, each) for each in pair], 2)
            ways = [
                f"{one} {kind} {other}",
                f"!(!{one} {'||' if kind == '&&' else '&&'} !{other})",
                f"{one} ? {other} : false" if kind == "&&" else f"{one} ? true : {other}",
            ]
    return chance.choice(["({})"] * 3 + ["(// isn't \"it\n{})"]).format(chance.choice(ways))


def meant(chance):
    body = {"note": "hi"} if chance.random() < 0.5 else {}
    one = {place[0]: chance.choice(values) for place, values in FIELDS.items()}
    nested = {"options": {"purge": one["options"]}, "items": [{"price": one["items"]}]}
    return chance.choice(TEAMS), body | one | nested | {"ids": [one["ids"]]}


def respelt(chance, value, rate):
    """With names and values that a lenient origin reads as these."""
    match value:
        case dict():
            return {
                key.title() if chance.random() < rate / 2 else key: respelt(chance, each, rate)
                for key, each in value.items()
            }
        case list():
            return [respelt(chance, each, rate) for each in value]
        case _ if chance.random() > rate:
            return value
        case bool():
            words = ["true", "True", "on", "yes"] if value else ["false", "False", "off", ""]
            return chance.choice([int(value), str(int(value)), *words])
        case int():
            return chance.choice([str(value), f"0{value}", f"+{value}", f"{value}.0", [value]])
    return [value]


def pairs(chance, name, value):
    match value:
        case dict():
            shape = chance.choice(["{}[{}]"] * 4 + ["{}.{}"] * ("[" not in name))
            return [p for k, v in value.items() for p in pairs(chance, shape.format(name, k), v)]
        case list():
            return pairs(chance, f"{name}[{chance.choice(['', 0, 0, 5])}]", value[0])
    return [(name, value if isinstance(value, str) else json.dumps(value))]


def request(team, body, kind="json", query=()):
    media_type = "application/json" if kind == "json" else "application/x-www-form-urlencoded"
    return WrittenRequest(
        method="POST",
        url=f"https://shop.example.com/teams/{team}?{urlencode(query)}",
        body=body,
        headers={"content-type": media_type},
    ).build()


def rewritten(chance, team, body):
    team, body = chance.choice([team, team, team.upper()]), respelt(chance, body, 0.2)
    name, query, decoys = chance.choice(list(body)), [], []
    other = meant(chance)[1]
    if chance.random() < 0.3:
        query = pairs(chance, name, body.pop(name))
    if chance.random() < 0.3 and name in other:
        decoys = [(name, other[name])]
    fields = [*decoys, *body.items()] if chance.random() < 0.5 else [*body.items(), *decoys]
    if chance.random() < 0.5:
        written = ", ".join(f'"{key}": {json.dumps(value)}' for key, value in fields)
        return request(team, f"{{{written}}}", query=query)
    # Not a list with a decoy, which would be a longer list.
    fields = [each for each in fields if each not in decoys or not isinstance(each[1], list)]
    fields += [(name, body[name])] if name in body and name not in dict(fields) else []
    form = [pair for key, value in fields for pair in pairs(chance, key, value)]
    return request(team, urlencode(form), "form", query)


def policies(load, chance, tree, outcome, otherwise):
    """Empty if the condition can never be true."""
    found = {}
    for _ in range(3):
        rule = {"match": {"path": "/teams/{team}"}, "when": spelt(chance, tree), **outcome}
        try:
            found[rule["when"]] = load(json.dumps({"rules": [rule, otherwise]}))
        except PolicyError as error:
            assert "can never be true" in str(error)  # noqa: PT017
            assert not any(holds(tree, *meant(chance)) for _ in range(200)), rule
    return found


@pytest.mark.parametrize(
    ("outcome", "otherwise", "if_true", "if_false"),
    [({"deny": "No."}, {"tier": 0}, "deny", 0), ({"tier": 0}, {"tier": 2}, 0, 2)],
    ids=["deny", "tier 0"],
)
def test_no_rewrite_makes_a_verdict_laxer(load, outcome, otherwise, if_true, if_false):
    chance, seen = random.Random(SEED), set()
    for _ in range(30):
        tree = condition(chance)
        spellings = policies(load, chance, tree, outcome, otherwise)
        for _ in range(6 if spellings else 0):
            team, body = meant(chance)
            right = if_true if holds(tree, team, body) else if_false
            for when, policy in spellings.items():
                assert policy.judge(request(team, json.dumps(body)), "a").outcome == right, when
            for sent in (rewritten(chance, team, body) for _ in range(3)):
                found = {when: each.judge(sent, "a").outcome for when, each in spellings.items()}
                got = min(found.values(), key=STRICTNESS.get)
                # `a[0]` and `a.exists(…)` mean the same only if the one item is numbered 0.
                if "%5B5%5D" not in f"{sent.target}{sent.body}":
                    assert set(found.values()) == {got}, (found, sent.target, sent.body)
                assert STRICTNESS[got] >= STRICTNESS[right], (found, sent.target, sent.body)
                seen.add((right, got))

    assert {(if_true, if_true), (if_false, if_false)} <= seen


ATOMS = (
    "body.n body.x body.s body.l body.m body.none body.gone body['s'] body.l[1] body.l[9] true 0 "
    "-2 7 0x1F 2.5 1e2 'b' \"a,B\" r'\\' '\\'' '''a'b''' '\\u00e9' b'a' null [] [1,2,] {'k':1,}"
).split()
FORMS = [
    *(f"{{}} {symbol} {{}}" for symbol in "+ - * / % < <= > >= == != in && ||".split()),
    *(f"{name}({{}})" for name in "size int double string flag dyn sum max".split()),
    *(f"({{}}).{name}({{}})" for name in "contains startsWith matches split indexOf".split()),
    *(f"({{}}).{name}(e, e == {{}})" for name in "all exists exists_one filter map".split()),
    *("({})", "!({})", "-({})", "[{}, {}]", "({})[{}]", "has(({}).k)", "({}) ? ({}) : {}"),
    *("({}).upperAscii()", "({}).map(e, e != {}, [e])", "{} // it's\n", "{}-{}"),
]


def any_expression(chance, depth):
    if not depth or chance.random() < 0.2:
        return chance.choice(ATOMS)
    return chance.choice(FORMS).format(*(any_expression(chance, depth - 1) for _ in range(3)))


def test_a_sure_value_is_the_one_that_the_cel_library_gives():
    body = {"n": 3, "x": 0.5, "s": "ab", "l": [2, 3], "m": {"k": "b"}, "none": None}
    chance, compared = random.Random(SEED), 0
    for _ in range(1500):
        expression = Expression(any_expression(chance, 2))
        try:
            ours = TreeEvaluation({"body": body}).result(expression.tree)
        except Undecided:
            continue
        theirs = expression.evaluate({"body": body})
        assert json.dumps(ours, default=repr) == json.dumps(theirs, default=repr), expression
        compared += 1

    assert compared > 300
