"""Each built-in pack is sound, and passes its own tests."""

import pytest

from holdshort.features.policy_tools.testing import run_pack_tests
from holdshort.policy.engine.packs import built_in
from holdshort.policy.loader import load_policy, read_pack

each_pack = pytest.mark.parametrize("pack", built_in().values(), ids=built_in())


@each_pack
def test_a_pack_passes_its_own_tests(pack):
    results = list(run_pack_tests(pack, load_policy(None).pack_index))

    assert len(results) >= 5 or not pack.rules.entries
    assert [f"{each.where}: {fault}" for each in results for fault in each.faults] == []


@each_pack
def test_the_fast_reading_of_a_pack_is_the_checked_one(pack):
    checked, _ = read_pack(pack.file)

    assert checked.description
    assert repr([entry.rule for entry in pack.rules.entries]) == repr(list(checked.rules))
    assert {key: value for key, value in checked if key in dict(pack.head)} == dict(pack.head)
