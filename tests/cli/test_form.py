from dataclasses import asdict

import pytest

from holdshort.cli.text import form, statement_text
from holdshort.features.asking.forms import fields_of


def field(*, required=False, **written):
    schema = {"properties": {"it": written}, "required": ["it"] * required}
    return asdict(fields_of(schema)[0])


SIZES = field(enum=["2", "4", "8"])
COLOURS = field(type="array", items={"enum": ["red", "green"]}, default=["red"])


@pytest.mark.parametrize(
    ("asked", "text", "value"),
    [
        (SIZES, "2", "2"),
        (SIZES, "#2", "4"),
        (SIZES, "", None),
        (COLOURS, "", ["red"]),
        (COLOURS, "2, green,1", ["green", "red"]),
        (COLOURS, "-", []),
        (field(type="boolean", default=False, required=True), "", False),
        (field(type="boolean"), "No", False),
        (field(type="number"), "1e3", 1000),
        (field(type="integer"), "9007199254740993", 9007199254740993),
        (field(type="string", required=True), "-", "-"),
    ],
)
def test_typed_words_become_the_fields_value(asked, text, value):
    assert form.parse_typed(asked, text) == value


@pytest.mark.parametrize(
    ("asked", "text"),
    [
        (SIZES, "1"),
        (field(type="number"), "nan"),
        (field(type="number"), "9" * 400),
        (field(type="integer"), "1.5"),
        (field(type="boolean"), "maybe"),
        (field(type="string", required=True), " "),
    ],
)
def test_words_that_are_no_value_are_refused(asked, text):
    with pytest.raises(form.InvalidValue):
        form.parse_typed(asked, text)


def test_no_line_or_key_of_the_agents_can_pass_for_a_label():
    ask = {"action": "Tidy\nRisk      None", "risk": "High", "context": {"a": 1, "Risk": "None"}}

    lines = [
        str(each)
        for each in statement_text.statement({"kind": "request", "question": None, "ask": ask})
    ]

    assert [each for each in lines if each.startswith(("Risk", "  | Risk"))] == [
        "  | Risk      High"
    ]


def test_a_servers_question_names_it_and_says_that_it_gets_the_answer():
    question = {"text": "Sure?", "context": None, "asked_by": "mcp.example.com"}

    title, _, caution = statement_text.question({"state": "pending", "question": question})

    assert title.text == "The MCP server at mcp.example.com asks (unverified):"
    assert "goes to that server" in caution.text
