import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holdshort.policy.engine.index import RuleIndex, candidates
from holdshort.policy.patterns.path_readings import split
from holdshort.policy.patterns.paths import PathPattern
from holdshort.policy.schema.rules import Match


@pytest.mark.parametrize(
    ("pattern", "path", "captured"),
    [
        ("/", "/", {}),
        ("/", "/a", None),
        ("/repos/{owner}/{repo}/", "/repos/a/b", {"owner": "a", "repo": "b"}),
        ("/bot{token}/send", "/bot1:a/send", {"token": "1:a"}),
        ("/bot{token}", "/bot", None),
        ("/{id}.json", "/a.b.json", {"id": "a.b"}),
        ("/v1/**/{model}:generate", "/v1/a/b/m:generate", {"model": "m"}),
        ("/{base}...{head}", "/main...fix", {"base": "main", "head": "fix"}),
        ("/a/**", "/a", {}),
        ("/a/**/a", "/a", None),
        ("**/admin/{id}/**", "/x/admin/7/y/z", {"id": "7"}),
    ],
)
def test_a_match_gives_what_the_placeholders_stand_for(pattern, path, captured):
    assert PathPattern.parse(pattern).match(split(path)) == captured


PIECES = {"a": "/a", "b": "/b", "**": "(/[^/]+)*", "{}": "/[^/]+", "a{}": "/a[^/]+"}
PIECES |= {"{}b": "/[^/]+b", "a{}a": "/a[^/]+a", "{}a{}": "/[^/]+a[^/]+"}
patterns = st.lists(st.sampled_from(list(PIECES)), max_size=4)
paths = st.lists(st.lists(st.text("ab", min_size=1, max_size=3), max_size=4), min_size=20)


def written(pieces):
    return re.sub(r"\{}", lambda found: f"{{p{found.start()}}}", "/" + "/".join(pieces))


@given(patterns, paths)
def test_the_matcher_and_the_index_agree_with_a_regular_expression(pieces, samples):
    match = Match(path=written(pieces))
    index = RuleIndex()
    index.add(0, match)
    for segments in samples:
        path = "".join(f"/{segment}" for segment in segments)
        expected = bool(re.fullmatch("".join(map(PIECES.get, pieces)), path))
        routes = candidates(index.trees("a.test", 443, "bot"), segments)
        assert any(route.path.match(segments) is not None for route in routes) == expected


@given(patterns, patterns, paths)
def test_a_pattern_that_takes_anothers_specimen_takes_all_its_paths(first, second, samples):
    wide, narrow = PathPattern.parse(written(first)), PathPattern.parse(written(second))
    escapes = [s for s in samples if narrow.match(s) is not None and wide.match(s) is None]
    assert not escapes or wide.match(narrow.specimen()) is None
