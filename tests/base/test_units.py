import pytest

from holdshort.base.units import format_duration, format_size, parse_duration, parse_size, rfc3339


def test_quantities_are_read_in_any_case_and_spacing():
    assert list(map(parse_duration, ["25", "250ms", " 1.5 H ", "2d"])) == [25, 0.25, 5400, 172_800]
    assert list(map(parse_size, ["7", "1kb", "1.5 KiB", "64mib"])) == [7, 1000, 1536, 64 << 20]


@pytest.mark.parametrize("parse", [parse_duration, parse_size])
@pytest.mark.parametrize("text", ["", "-1", "nan", "1e9", "5 parsecs", "9999d"])
def test_a_bad_quantity_is_quoted_in_the_error(parse, text):
    with pytest.raises(ValueError, match=f'"{text}" is'):
        parse(text)


def test_quantities_are_written_in_a_unit_that_fits():
    assert list(map(format_duration, [-1, 119, 120, 172_800])) == ["0s", "119s", "2m", "2d"]
    assert list(map(format_size, [1023, 1536, 64 << 20])) == ["1023 bytes", "1.5 KiB", "64 MiB"]
    assert rfc3339(1.5) == "1970-01-01T00:00:01.500Z"


@pytest.mark.parametrize("setting", ["0s", "0.25s", "1.5s", "150s", "1m", "90m", "1d", "1000001s"])
def test_a_setting_is_quoted_without_rounding(setting):
    assert format_duration(parse_duration(setting), exact=True) == setting
