"""A short form of the crash harness, and proof that it can fail."""

from tests.bench.crash import windows
from tests.bench.crash.sabotage import break_compare_and_swap
from tests.bench.crash.trial import trial


async def test_the_promises_hold_while_the_proxy_is_killed_under_load(tmp_path):
    report = await trial(tmp_path, kills=12, seed=1)

    assert report.faults == []
    assert report.totals["Requests at the origin"] > 0
    assert report.totals["Acknowledged kills"] > 0
    in_a_send = (windows.APPROVED, windows.CLAIMED, windows.ARRIVED, windows.ANSWERING)
    assert any(report.windows[window] for window in in_a_send)


async def test_the_harness_catches_a_broken_compare_and_swap(tmp_path):
    report = await trial(tmp_path, kills=4, seed=1, sabotage=break_compare_and_swap)

    assert "double send" in {kind for kind, _ in report.faults}
