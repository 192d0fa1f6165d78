"""GitHub's mutations: the rule that each gets, and what its hold is called."""

import json

import pytest

from holdshort.features.previews import recheck
from holdshort.features.previews.compose import compose, reads_for
from holdshort.features.previews.origin_reader import ReadFailure, ReadResult, request_for
from holdshort.policy.loader import load_policy
from tests.rules.test_previews import request_of

POLICY = load_policy(None)
REPO = {"nameWithOwner": "octo/shop"}
ISSUE = {"number": 7, "title": "Fix login", "repository": REPO}
PULL = ISSUE | {"baseRefName": "main", "headRefName": "fix", "headRefOid": "c7e98c7"}
REF = {"prefix": "refs/heads/", "name": "main", "repository": REPO}
PR = {"pullRequestId": "N_1"}


def mutation(name, given, host="api.github.com"):
    query = f"mutation($input: Input!) {{ {name}(input: $input) {{ clientMutationId }} }}"
    body = {"query": query, "variables": {"input": given}}
    return request_of(f"POST https://{host}/graphql", body)


def rest(call, body=""):
    return request_of(call.replace(" ", " https://api.github.com"), body)


def judged(request):
    verdict = POLICY.judge(request, "agent")
    assert verdict.notes == ()
    return verdict.rule, verdict.tier, verdict.effect


def preview_of(request, node):
    verdict = POLICY.judge(request, "agent")
    answer = node if isinstance(node, ReadFailure) else ReadResult({"data": {"node": node}})
    return compose(request, verdict, dict.fromkeys(reads_for(verdict), answer), (), b"key")


@pytest.mark.parametrize(
    "request_",
    [
        mutation("mergePullRequest", PR),
        mutation("enablePullRequestAutoMerge", PR),
        mutation("enqueuePullRequest", PR),
        mutation("updatePullRequestBranch", PR),
        mutation("mergeBranch", {"repositoryId": "R", "base": "main", "head": "fix"}),
        mutation("addComment", {"subjectId": "N_1", "body": "Thanks\n@dependabot merge"}),
        rest("PUT /repos/o/r/pulls/7/merge"),
        rest("PUT /repositories/1/pulls/7/merge"),
        rest("PUT /repos/o/r/pulls/7/update-branch"),
        rest("POST /repos/o/r/merges", {"base": "main", "head": "fix"}),
        rest("POST /repos/o/r/merge-upstream", {"branch": "main"}),
        rest("POST /repos/o/r/issues/7/comments", {"body": "bors r+"}),
    ],
)
def test_every_way_to_merge_has_one_rule(request_):
    assert judged(request_) == ("github.merge", 1, "write")


def test_a_merge_on_a_host_with_no_pack_has_another_rule_than_a_comment():
    merge, comment = (
        mutation(e, PR, "ghe.example.com") for e in ("mergePullRequest", "addComment")
    )

    assert (judged(merge)[0], judged(comment)[0]) == ("graphql.merge", "graphql.mutation")


# Each mutation, its REST equivalent, the node that its id names, and its headline.
SAME = [
    ("mergePullRequest", PR, "PUT /repos/o/r/pulls/7/merge", "", PULL,
     "Merge octo/shop#7 into main: Fix login"),
    ("enablePullRequestAutoMerge", PR, "PUT /repos/o/r/pulls/7/merge", "", PULL,
     "Auto-merge octo/shop#7 into main: Fix login"),
    ("updatePullRequestBranch", PR, "PUT /repos/o/r/pulls/7/update-branch", "", PULL,
     "Merge main into fix, for octo/shop#7: Fix login"),
    ("mergeBranch", {"repositoryId": "N_1", "base": "main", "head": "fix"},
     "POST /repos/o/r/merges", "", REPO, "Merge fix into main of octo/shop"),
    ("addComment", {"subjectId": "N_1", "body": "I would merge it"},
     "POST /repos/o/r/issues/7/comments", {"body": "I would merge it"}, ISSUE,
     "Comment on octo/shop#7: Fix login"),
    ("addPullRequestReview", PR | {"event": "APPROVE"}, "POST /repos/o/r/pulls/7/reviews", "",
     ISSUE, "Review (APPROVE) octo/shop#7: Fix login"),
    ("createPullRequest",
     {"repositoryId": "N_1", "headRefName": "fix", "baseRefName": "main", "title": "Fix"},
     "POST /repos/o/r/pulls", "", REPO,
     "Open a pull request from fix into main on octo/shop: Fix"),
    ("createIssue", {"repositoryId": "N_1", "title": "Bug"}, "POST /repos/o/r/issues", "", REPO,
     "Open an issue on octo/shop: Bug"),
    ("closeIssue", {"issueId": "N_1"}, "PATCH /repos/o/r/issues/7", {"state": "closed"}, ISSUE,
     "Close octo/shop#7: Fix login"),
    ("updateIssue", {"id": "N_1", "body": "x"}, "PATCH /repos/o/r/issues/7", {"body": "x"}, ISSUE,
     "Edit octo/shop#7: Fix login"),
    ("archiveRepository", {"repositoryId": "N_1"}, "PATCH /repos/o/r", {"archived": True}, REPO,
     "Run archiveRepository on octo/shop"),
    ("createCommitOnBranch", {"branch": {"id": "N_1"}, "message": {"headline": "Fix"}},
     "PUT /repos/o/r/contents/a", "", REF, "Commit to refs/heads/main of octo/shop: Fix"),
    ("updateRef", {"refId": "N_1", "oid": "abc"}, "PATCH /repos/o/r/git/refs/heads/main",
     {"sha": "abc"}, REF, "Move refs/heads/main of octo/shop to abc"),
    ("updateRef", {"refId": "N_1", "oid": "abc", "force": True},
     "PATCH /repos/o/r/git/refs/heads/main", {"force": True}, REF,
     "Force refs/heads/main of octo/shop to abc"),
    ("deleteRef", {"refId": "N_1"}, "DELETE /repos/o/r/git/refs/heads/main", "", REF,
     "Delete refs/heads/main of octo/shop"),
    ("deleteBranchProtectionRule", {"branchProtectionRuleId": "N_1"},
     "DELETE /repos/o/r/branches/main/protection", "", {"pattern": "main", "protects": REPO},
     "Run deleteBranchProtectionRule on main of octo/shop"),
]  # fmt: skip


@pytest.mark.parametrize("case", SAME, ids=[each[0] for each in SAME])
def test_a_mutation_gets_its_rest_rule_and_names_what_it_acts_on(case):
    name, given, call, body, node, headline = case
    request = mutation(name, given)

    (read,) = reads_for(POLICY.judge(request, "agent"))
    preview = preview_of(request, node)

    assert judged(request) == judged(rest(call, body))
    assert json.loads(read.body)["variables"] == {"id": "N_1"}
    assert POLICY.judge(request_for(read, request, ()), "agent").is_read
    assert preview.headline == headline
    assert (preview.sections[0].rows[0].label, preview.sections[0].rows[0].value) == (
        "Repository",
        "octo/shop",
    )


def test_a_mutation_with_no_id_reads_nothing():
    assert preview_of(mutation("createRepository", {"name": "new"}), REPO) is None


def test_an_id_that_the_origin_does_not_know_is_said_to_be_unknown():
    preview = preview_of(mutation("mergePullRequest", PR), None)

    assert (preview.headline, preview.sections[0].status) == (None, "failed")


def test_one_mutation_cannot_lend_its_headline_to_others():
    comments = " ".join(f'c{n}: addComment(input: {{subjectId: "{n}"}}) {{a}}' for n in range(9))
    query = f'mutation {{ {comments} mergePullRequest(input: {{pullRequestId: "P"}}) {{a}} }}'
    request = rest("POST /graphql", {"query": query})

    preview = preview_of(request, PULL)

    assert POLICY.judge(request, "agent").is_mixed
    assert len(reads_for(POLICY.judge(request, "agent"))) == 5
    assert preview.headline is None
    assert preview.sections[0].title == "Merge octo/shop#7 into main: Fix login"
    assert preview.sections[5].note == "Not shown: 5 more of the things that it acts on."


def test_a_merge_is_approved_for_one_commit_and_one_base():
    request = mutation("mergePullRequest", PR)
    verdict, shown = POLICY.judge(request, "agent"), preview_of(request, PULL)

    def changed(**now):
        section = recheck.change("h", shown.basis, preview_of(request, PULL | now), verdict, 1)
        return section and [(row.label, row.before, row.value) for row in section.rows]

    assert changed(mergeStateStatus="CLEAN") is None
    assert changed(headRefOid="0ddba11") == [("Last commit", "c7e98c7", "0ddba11")]
    assert changed(baseRefName="prod") == [("Into", "main", "prod")]
    down = preview_of(request, ReadFailure("failed", "Down."))
    assert recheck.failure(shown.basis, down) == "Down."
