import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holdshort.request.effect import Effect
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.http import Request
from holdshort.request.lenses import git
from holdshort.request.parsed import Parsed

OLD, NEW, NONE = "1" * 40, "2" * 40, "0" * 40
UPDATE, DELETE = f"{OLD} {NEW} refs/heads/main", f"{OLD} {NONE} refs/heads/old"
SIGNATURE = "-----BEGIN PGP SIGNATURE-----\nabc\n-----END PGP SIGNATURE-----\n"


def packets(*lines):
    return b"".join(b"%04x%s" % (len(line) + 4, line.encode()) for line in lines) + b"0000"


def certificate(*pieces):
    head = ("push-cert\0report-status", "certificate version 0.1\n", "\n")
    return packets(*head, *pieces, "push-cert-end\n")


def read(body, end="git-receive-pack", kind="application/x-git-receive-pack-request", more=()):
    path = f"octo/app.git/{end}"
    headers = (("content-type", kind), *more)
    request = Request("POST", "https", "github.com", 443, f"/{path}", headers, body)
    return git.read(Parsed(request), "POST", path.partition("?")[0].split("/"))


def test_a_push_is_one_action_for_each_ref():
    lines = (f"shallow {OLD}", UPDATE + "\0 atomic", f"{NONE} {NEW} refs/tags/v1\n", DELETE)

    actions = read(packets(*lines) + b"PACK")

    assert [(each.operation, each.summary) for each in actions] == [
        ("git.update", "Push 2222222 to main"),
        ("git.create", "Create tag v1 at 2222222"),
        ("git.delete", "Delete old"),
    ]
    assert actions[0].args.value == {
        "ref": "refs/heads/main",
        "old": OLD,
        "new": NEW,
        "options": [],
        "fast_forward": False,
    }


def test_a_compressed_push_with_long_ids_is_read():
    body = gzip.compress(packets(f"{'A' * 64} {'0' * 64} refs/heads/main"))

    [action] = read(body, more=[("content-encoding", "gzip")])

    assert (action.operation, action.args.get("old")) == ("git.delete", "a" * 64)


def test_capabilities_and_options_are_kept():
    push = git.parse_push(packets(UPDATE + "\0 atomic push-options") + packets("ci.skip") + b"PACK")

    assert (push.capabilities, push.options) == ({"atomic", "push-options"}, ("ci.skip",))


def test_a_certificate_is_read_across_its_packets():
    actions = read(certificate(f"{UPDATE}\n{DELETE[:50]}", DELETE[50:] + "\n", SIGNATURE))

    assert [each.operation for each in actions] == ["git.update", "git.delete"]


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"0000" + packets(DELETE),
        packets(UPDATE)[:-4],
        packets(UPDATE, "nonsense"),
        packets(*[UPDATE] * 1001),
        certificate(UPDATE + "\n", SIGNATURE, DELETE + "\n", SIGNATURE),
        certificate(f"{UPDATE}\n" * 1, "\0", SIGNATURE),
    ],
    ids=["empty", "after the probe", "cut", "no command", "too many", "two signatures", "NUL"],
)
def test_a_push_that_does_not_parse_is_unreadable(body):
    with pytest.raises(Unreadable):
        read(body)


def test_a_fetch_is_a_read_only_as_git_sends_it():
    want, kind = packets(f"want {OLD}\n"), "application/x-git-upload-pack-request"

    assert [each.effect for each in read(want, "git-upload-pack", kind)] == [Effect.READ]
    assert read(want, "git-upload-pack", "application/json") == []
    assert read(want, "git-upload-pack?name=x", kind) == []
    assert read(b'{"name": "x"}', "git-upload-pack", kind) == []


def test_an_lfs_batch_that_names_both_operations_is_an_upload():
    body = b'{"operation": "download", "Operation": "upload"}'

    [action] = read(body, "info/lfs/objects/batch", "application/vnd.git-lfs+json")

    assert action.effect is Effect.WRITE


@given(st.integers(0, 300), st.integers(0, 8), st.binary(max_size=8), st.booleans())
def test_a_damaged_push_is_never_a_read(at, cut, noise, signed):
    body = certificate(UPDATE + "\n", SIGNATURE) if signed else packets(UPDATE, DELETE)
    try:
        actions = read(body[:at] + noise + body[at + cut :])
    except Unreadable:
        return

    assert {each.effect for each in actions} in (
        {Effect.WRITE},
        {Effect.DESTROY},
        {Effect.WRITE, Effect.DESTROY},
    )
