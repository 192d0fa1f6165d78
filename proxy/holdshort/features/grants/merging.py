"""Recognises a merge by its name, on any host, so that no grant for other writes covers one."""

import re

from holdshort.policy.patterns.path_readings import TooManyReadings, readings
from holdshort.policy.verdict import Verdict
from holdshort.request.http import Request

NOTE = "This looks like a merge, so no grant covers it unless it names merging."

# GitLab's "merge request" is only a proposal.
_MERGE = re.compile(r"merge(?![-_ ]?request)", re.IGNORECASE)
_NOT_A_MERGE = re.compile("emergen", re.IGNORECASE)
# Each can put a branch's commits on another, as a merge does.
_OTHER_NAMES = frozenset(
    {
        "mutation.enqueuePullRequest",
        "mutation.updateRef",
        "mutation.updateRefs",
        "mutation.createCommitOnBranch",
    }
)


def says_merge(name: str) -> bool:
    return bool(_MERGE.search(_NOT_A_MERGE.sub("", name)))


def is_merge(request: Request, verdict: Verdict) -> bool:
    if verdict.operations:
        tools = (action.tool for action in verdict.actions if action.tool)
        names = {*verdict.operations, *tools}
        if names & _OTHER_NAMES or any(map(says_merge, names)):
            return True
    # Where a pack's lens has read the call, the path holds only names, such as a file's.
    if verdict.operations and verdict.varies.lenses:
        return False
    try:
        paths = ["/".join(segments).lower() for segments, _ in readings(request.path)]
    except TooManyReadings:
        return True
    return any(says_merge(path.rpartition("/")[2]) or "/git/refs/" in path for path in paths)
