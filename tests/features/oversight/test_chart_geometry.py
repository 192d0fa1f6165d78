import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holdshort.features.oversight.charts import geometry, words


@pytest.mark.parametrize(
    ("scale", "least", "most"),
    [(geometry.of_counts, 0, 1e9), (geometry.of_shares, 0, 1), (geometry.of_seconds, 0.1, 6e6)],
)
@settings(max_examples=40, derandomize=True, database=None)
@given(data=st.data())
def test_a_scale_has_room_for_every_value(scale, least, most, data):
    values = data.draw(st.lists(st.floats(least, most), min_size=1, max_size=3))
    ticks = scale(values).ticks
    assert ticks[0] <= min(values) <= max(values) <= ticks[-1] + 1e-9
    assert len(ticks) >= 2


def test_a_column_rises_from_the_bottom_and_a_row_runs_from_the_left():
    scale = geometry.of_counts([40])
    column, row = (geometry.Pen(scale, upright).bar("first", 10, 40) for upright in (True, False))
    assert (column.attributes["y"], column.attributes["height"]) == ("0%", "75%")
    assert (row.attributes["x"], row.attributes["width"]) == ("25%", "75%")


def test_only_never_and_always_are_written_as_0_and_100_percent():
    shares = [0, 0.0004, 0.104, 0.5, 0.996, 0.9996, 1]
    assert " ".join(map(words.percent, shares)) == "0% <0.1% 10.4% 50% 99.6% >99.9% 100%"
