"""The commits, tags and trees among `GitObjects`, and what can be reached from a commit."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from holdshort.base.workers import pace
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.formats.git_pack import GitObjects, Kind

type Tree = dict[bytes, tuple[int, str]]
"""Each name's mode and object id."""

_LONGEST_COMMIT = 1 << 20
_DEEPEST_TAG = 10


@dataclass(frozen=True, slots=True)
class Commit:
    tree: str
    parents: tuple[str, ...]
    author: bytes
    committer: bytes
    message: bytes


@dataclass(frozen=True, slots=True)
class Tag:
    target: str
    tagger: bytes
    message: bytes


class History:
    """A lookup gives None for an object that is not here. It raises Unreadable for a bad one."""

    def __init__(self, objects: GitObjects) -> None:
        self.objects = objects
        self._commits: dict[str, Commit] = {}
        self._tags: dict[str, Tag] = {}

    def commit(self, object_id: str) -> Commit | None:
        if object_id not in self._commits:
            if (content := self.objects.content(object_id, Kind.COMMIT)) is None:
                return None
            self._commits[object_id] = self._commit(content)
        return self._commits[object_id]

    def tag(self, object_id: str) -> Tag | None:
        if object_id not in self._tags:
            if (content := self.objects.content(object_id, Kind.TAG)) is None:
                return None
            pace()
            tag, target = _parsed(Kind.TAG, content), self._first_id(content, b"object")
            tagger = getattr(tag, "tagger", None) or b""
            self._tags[object_id] = Tag(target, tagger, tag.message or b"")
        return self._tags[object_id]

    def tree(self, object_id: str) -> Tree | None:
        from dulwich.errors import ObjectFormatException
        from dulwich.objects import parse_tree

        if (content := self.objects.content(object_id, Kind.TREE)) is None:
            return None
        pace()
        try:
            entries = list(parse_tree(content, self.objects.id_bytes))
        except (ObjectFormatException, ValueError):
            raise _malformed(Kind.TREE) from None
        tree = {name: (mode, found.decode()) for name, mode, found in entries}
        if len(tree) < len(entries):  # one entry would hide another of the same name
            raise _malformed(Kind.TREE)
        return tree

    def peeled(self, object_id: str) -> str:
        """What an annotated tag points at. Any other id is unchanged."""
        for _ in range(_DEEPEST_TAG):
            if (tag := self.tag(object_id)) is None:
                break
            object_id = tag.target
        return object_id

    def walk(self, tips: Iterable[str], stop: str = "") -> tuple[list[str], list[str]]:
        """The commits here that `tips` reach, and the ids where that ends: `stop`, or not here."""
        commits: list[str] = []
        edges: list[str] = []
        queue = list(dict.fromkeys(tips))
        seen = set(queue)
        for each in queue:
            pace()
            if each == stop or (commit := self.commit(each)) is None:
                edges.append(each)
                continue
            commits.append(each)
            queue += (parent for parent in dict.fromkeys(commit.parents) if parent not in seen)
            seen.update(commit.parents)
        return commits, edges

    def descends(self, new: str, old: str) -> bool:
        """Whether the objects here prove that `old` is an ancestor of `new`."""
        return old in self.walk([new], stop=old)[1]

    def _commit(self, content: bytes) -> Commit:
        parsed = _parsed(Kind.COMMIT, content)
        tree = self._first_id(content, b"tree")
        # dulwich takes a parent from anywhere in the header, and git only from just after the tree.
        listed = b"".join(b"parent %b\n" % each for each in parsed.parents)
        if not content.startswith(b"tree %b\n%b" % (tree.encode(), listed)):
            raise _malformed(Kind.COMMIT)
        author, committer = (getattr(parsed, n, None) or b"" for n in ("author", "committer"))
        parents = tuple(map(self._id, parsed.parents))
        return Commit(tree, parents, author, committer, parsed.message or b"")

    def _first_id(self, content: bytes, field: bytes) -> str:
        return self._id(content.partition(b"\n")[0].removeprefix(field + b" "))

    def _id(self, text: bytes) -> str:
        if len(text) != 2 * self.objects.id_bytes or text.strip(b"0123456789abcdef"):
            raise Unreadable("Its git pack has a malformed object id.")
        return text.decode()


def _parsed(kind: Kind, content: bytes) -> Any:
    from dulwich.errors import ObjectFormatException
    from dulwich.objects import ShaFile

    if len(content) > _LONGEST_COMMIT:
        raise _malformed(kind)
    try:
        return ShaFile.from_raw_string(kind, content)
    except (ObjectFormatException, AssertionError, LookupError, TypeError, ValueError):
        raise _malformed(kind) from None


def _malformed(kind: Kind) -> Unreadable:
    return Unreadable(f"Its git pack has a malformed {kind.name.lower()}.")
