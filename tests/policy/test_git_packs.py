"""What a push's own pack decides, before the server is asked anything."""

import tracemalloc
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holdshort.core.holds.preview import Preview, PreviewSection
from holdshort.features.previews.push import changes, tier
from holdshort.policy.loader import load_policy
from holdshort.request.formats import git_pack
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.formats.git_history import History
from holdshort.request.formats.git_pack import GitObjects, Kind
from holdshort.request.http import BodyUnread, Request
from holdshort.request.redaction.redact import show
from tests.support import packs, specimens
from tests.support.packs import BLOB, COMMIT, ID_DELTA, OFFSET_DELTA, appending, entry, id_of, pack

OLD, OTHER = "1" * 40, "3" * 40
NEXT = packs.commit(OLD)
LEAK = f"token = {specimens.GITHUB}\n".encode()
POLICY = """
rules:
  - {name: open, match: {host: open.test}, tier: 0}
  - {name: no-deleting, match: {operation: git.delete}, deny: Keep it.}
  - name: forward-only
    match: {host: codeberg.org, operation: git.update}
    when: "!args.fast_forward"
    deny: Do not force.
"""


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    return loaded(tmp_path_factory.mktemp("git"), POLICY)


def loaded(folder, text):
    (folder / "policy.yaml").write_text(text)
    return load_policy(folder / "policy.yaml")


def request(data, new=NEXT, host="github.com"):
    body = None if data is None else packs.push(OLD, id_of("commit", new), data)
    headers = (("content-type", packs.TYPE),)
    return Request("POST", "https", host, 443, "/o/r.git/git-receive-pack", headers, body)


def thin(delta):
    return entry(ID_DELTA, delta, base=bytes.fromhex(OTHER))


WHOLE = pack(entry(COMMIT, NEXT), entry(BLOB, b"text"))
COPIES = packs.varint(1 << 16) + packs.varint(65 << 20) + b"\x80" * (65 << 4)
UNREADABLE = {
    "not a pack": ("malformed", b"PICK" + WHOLE[4:]),
    "another version": ("malformed", b"PACK\0\0\0\7" + WHOLE[8:]),
    "cut short": ("malformed", WHOLE[:-25]),
    "wrong checksum": ("malformed", WHOLE[:-20] + bytes(20)),
    "bytes after it": ("malformed", WHOLE + b"x"),
    "objects not counted": ("malformed", pack(entry(COMMIT, NEXT), entry(BLOB, LEAK), count=1)),
    "unknown type": ("malformed", pack(entry(5, b"text"))),
    "larger than declared": ("malformed", pack(entry(BLOB, bytes(8 << 20), size=10))),
    "endless header": ("malformed", pack(b"\x61" + b"\xff" * 100_000)),
    "base outside it": ("malformed", pack(entry(OFFSET_DELTA, appending(4, b"x"), base=b"\x7f"))),
    "bad delta": ("malformed", pack(thin(b"\4\4\0"))),
    "bad commit": ("malformed commit", pack(entry(COMMIT, b"nonsense"))),
    "too many objects": ("more than 100,000 objects", pack(count=100_001)),
    "huge object": ("more than 64 MiB", pack(entry(BLOB, b"", size=65 << 20))),
    "huge delta": ("more than 64 MiB", pack(thin(COPIES))),
    "huge base": ("more than 64 MiB", pack(thin(packs.varint(1 << 40) + b"\1\1x"))),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_bad_pack_is_held_as_unreadable_in_little_memory(policy, name):
    why, data = UNREADABLE[name]
    sent = request(data, b"nonsense" if name == "bad commit" else NEXT)
    policy.judge(request(WHOLE), "agent")

    tracemalloc.start()
    verdict = policy.judge(sent, "agent")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert (verdict.outcome, peak < 4 << 20) == (2, True)
    assert (verdict.notes[0].startswith("Unreadable."), why in verdict.notes[0]) == (True, True)


def test_many_objects_share_one_limit(policy, monkeypatch):
    monkeypatch.setattr(git_pack, "MAX_INFLATED_BYTES", 1 << 20)

    verdict = policy.judge(request(pack(*[entry(BLOB, bytes(300_000))] * 4)), "agent")

    assert verdict.notes == ("Unreadable. Its git pack inflates to more than 1 MiB.",)


BASE = b"name = shop\n"
BASE_ENTRY = entry(BLOB, BASE)
ON_BASE = entry(ID_DELTA, appending(len(BASE), LEAK), base=bytes.fromhex(id_of("blob", BASE)))
PLACES = {
    "a file": [entry(BLOB, LEAK)],
    "a message": [entry(COMMIT, NEXT + LEAK)],
    "a thin delta": [thin(appending(9, LEAK))],
    "a delta before its base": [ON_BASE, BASE_ENTRY],
    "a delta by offset": [
        BASE_ENTRY,
        entry(OFFSET_DELTA, appending(len(BASE), LEAK), base=bytes([len(BASE_ENTRY)])),
    ],
}


@pytest.mark.parametrize("host", ["github.com", "unknown.test", "open.test"])
@pytest.mark.parametrize("place", PLACES)
def test_a_secret_anywhere_in_a_pack_is_tier_2_whatever_rule_allows_the_push(policy, place, host):
    sent = request(pack(entry(COMMIT, NEXT), *PLACES[place]), host=host)

    verdict = policy.judge(sent, "agent")

    assert (verdict.tier, verdict.rule) == (2, "detector.secret")
    assert verdict.notes == (f"Found 1 GitHub token in the pushed commits, going to {host}.",)
    assert b"PACK" not in show(sent).body


def test_a_push_that_a_rule_allows_is_read_first_and_passes_if_it_is_clean(policy):
    with pytest.raises(BodyUnread):
        policy.judge(request(None, host="open.test"), "agent")

    assert policy.judge(request(WHOLE, host="open.test"), "agent").tier == 0
    assert policy.judge(request(WHOLE[:-1], host="open.test"), "agent").tier == 2


def test_a_policy_can_turn_the_search_off(tmp_path):
    policy = loaded(tmp_path, "detectors: {secret: off}")

    assert policy.judge(request(pack(entry(BLOB, LEAK))), "agent").tier == 1


@pytest.mark.parametrize(
    ("new", "outcome"),
    [
        (NEXT, 1),
        (packs.commit(OTHER, OLD), 1),
        (packs.commit(OTHER), "deny"),
        (packs.commit(OTHER, more=f"parent {OLD}\n"), "deny"),
    ],
    ids=["child", "merge", "unrelated", "a parent that git would ignore"],
)
def test_a_rule_can_ask_for_proof_of_a_fast_forward(policy, new, outcome):
    sent = request(pack(entry(COMMIT, new)), new, "codeberg.org")

    assert policy.judge(sent, "agent").outcome == outcome


def test_a_held_push_at_a_path_that_no_lens_is_bound_to_is_still_checked_for_force(tmp_path):
    rule = "{name: mine, match: {host: git.test, method: POST}, tier: 1}"
    policy = loaded(tmp_path, f"packs: {{git: {{at: [git.test]}}}}\nrules: [{rule}]")
    new = packs.commit(OTHER)
    sent = request(pack(entry(COMMIT, new)), new, "git.test")

    verdict = policy.judge(replace(sent, target="/group/team/r.git/git-receive-pack"), "agent")

    assert (verdict.rule, tier.raised(verdict, None, 2).tier) == ("mine", 2)


def test_a_secret_that_only_the_preview_finds_gets_a_note_even_at_tier_1(policy):
    verdict = policy.judge(request(WHOLE), "agent")

    raised = tier.raised(verdict, Preview(sections=(PreviewSection(tier.SECRETS, ""),)), 1)

    assert (raised.tier, raised.notes) == (1, ("A commit has a secret.",))


def history_of(*entries):
    objects = GitObjects(40)
    objects.read([pack(*entries)])
    return History(objects)


def tree(mode, entries):
    return b"".join(b"%b %b\0%b" % (mode, name, bytes.fromhex(to)) for name, to in entries)


def test_a_tag_that_many_refs_name_is_parsed_once():
    tag = f"object {OLD}\ntype commit\ntag v1\n\nOne".encode()
    history = history_of(entry(packs.TAG, tag))

    first, second = (history.tag(id_of("tag", tag)) for _ in range(2))

    assert (first.target, first is second) == (OLD, True)


def test_a_large_tree_under_many_names_is_read_only_up_to_a_limit():
    large = tree(b"100644", [(b"x" * (3 << 20), OTHER)])
    root = tree(b"40000", [(b"%d" % n, id_of("tree", large)) for n in range(50)])
    commit = packs.commit(tree=id_of("tree", root))
    history = history_of(entry(COMMIT, commit), entry(packs.TREE, root), entry(packs.TREE, large))

    found = changes.between(history, None, id_of("commit", commit), ())

    assert (len(found.files), found.is_whole) == (3, False)


def test_many_files_in_a_folder_with_a_long_name_take_limited_memory():
    files = [b"%d" % n for n in range(3000)]
    folder = tree(b"100644", [(each, id_of("blob", each)) for each in files])
    root = tree(b"40000", [(b"x" * 4000, id_of("tree", folder))])
    commit = packs.commit(tree=id_of("tree", root))
    trees = (entry(packs.TREE, each) for each in (root, folder))
    history = history_of(entry(COMMIT, commit), *trees, *(entry(BLOB, each) for each in files))

    found = changes.paths(history, [id_of("commit", commit)])

    assert 0 < sum(len(path) for path, _ in found.values()) < 9 << 20


def test_a_thin_delta_is_applied_once_another_pack_brings_its_base():
    objects, data = GitObjects(40), pack(ON_BASE)

    objects.read(data[at : at + 1] for at in range(len(data)))
    assert objects.missing_bases == {id_of("blob", BASE)}
    objects.read([pack(BASE_ENTRY)])

    (pushed,) = objects.ids_in(1)
    assert (objects.content(pushed, Kind.BLOB), objects.unresolved) == (BASE + LEAK, 0)


@given(st.integers(0, 150), st.integers(0, 4), st.binary(max_size=4), st.binary(max_size=12))
def test_a_damaged_pack_raises_nothing_but_unreadable(at, cut, noise, delta):
    entries = entry(COMMIT, NEXT) + BASE_ENTRY + thin(delta)
    data = pack(entries[:at] + noise + entries[at + cut :], count=3)
    objects = GitObjects(40, lambda _: None)

    with suppress(Unreadable):
        objects.read([data])
        assert len(objects.found) + objects.unresolved == 3
