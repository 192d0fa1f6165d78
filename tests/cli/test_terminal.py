import json
import sys

from hypothesis import given
from hypothesis import strategies as st

from holdshort.cli import terminal


@given(st.text())
def test_inert_json_is_the_same_value_in_printable_characters(text):
    escaped = terminal.inert_json(json.dumps(text, ensure_ascii=False))

    assert escaped.isprintable()
    assert json.loads(escaped) == text


def test_a_table_in_a_pipe_has_one_line_a_row_and_reads_no_markup(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "10")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    terminal.say_table(("ID", "TEXT"), [("h_0123456789ab", "[red]a b[/] :x: \x1b[2J\n")])

    assert capsys.readouterr().out.splitlines() == [
        "ID              TEXT",
        r"h_0123456789ab  [red]a b[/] :x: \x1b[2J\n",
    ]


def test_a_narrow_terminal_wraps_the_last_column_and_loses_nothing(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "10")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)

    terminal.say_table((), [("h_0123456789ab", "z" * 100)])

    printed = capsys.readouterr().out
    assert "h_0123456789ab" in printed
    assert printed.count("z") == 100
    assert len(printed.splitlines()) > 1
