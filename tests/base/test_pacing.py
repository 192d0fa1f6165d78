from types import SimpleNamespace

import pytest

from holdshort.base import shares


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=100.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(shares, "time", clock)
    return clock


def test_an_agent_rests_only_after_a_long_step_and_while_another_is_served(clock):
    activity = shares.Activity()
    activity.note("noisy")
    assert activity.rest_after("noisy", 1) == 0

    for agent in ("quiet", "noisy", "noisy"):
        activity.note(agent)
    clock.now += 1
    assert activity.rest_after("noisy", 1) == 2
    assert activity.rest_after("noisy", 0.001) == 0

    clock.now += 1
    assert activity.rest_after("noisy", 1) == 0
