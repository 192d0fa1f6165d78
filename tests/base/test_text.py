from holdshort.base.text import clip, inert


def test_what_could_steer_a_terminal_becomes_visible():
    assert inert("é\x1b[2J\u202e\ud800\n") == "é\\x1b[2J\\u202e\\ud800\\n"
    assert inert("a\r\n", keep="\n") == "a\\r\n"


def test_letters_and_marks_that_show_nothing_become_visible():
    assert inert("a\u3164\ufe01\U000e0100\u2800") == "a\\u3164\\ufe01\\U000e0100\\u2800"
    assert inert("Büro 日本 →") == "Büro 日本 →"


def test_clipping_leaves_a_mark_within_the_limit():
    assert (clip("abc", 3), clip("abcd", 3)) == ("abc", "ab…")
