from hypothesis import given
from hypothesis import strategies as st

from holdshort.base.shares import Shares


def test_each_greedy_agent_gets_half_of_what_is_left():
    shares, taken = Shares(1024), []
    for agent in "abcd":
        taken.append(sum(shares.take(agent, 1) for _ in range(1024)))

    assert taken == [512, 256, 128, 64]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 600))))
def test_a_newcomer_finds_room_whatever_three_others_took(asks):
    shares = Shares(1024)
    taken = [ask for ask in asks if shares.take(*ask)]
    assert shares.room("newcomer") >= 64

    for ask in taken:
        shares.give_back(*ask)
    assert [shares.room(agent) for agent in "abc"] == [512] * 3
