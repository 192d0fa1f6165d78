"""The files that differ between two commits, as far as the objects at hand can tell."""

import stat
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from holdshort.request.formats.git_history import History, Tree
from holdshort.request.formats.git_pack import Kind

MOST_FILES = 5000
MOST_SHOWN = 50
LARGEST_SHOWN = 512 << 10
SUBMODULE = 0o160000

_MOST_TREES = 5000
_LONGEST_PATH = 4096
_MOST_BYTES = 8 << 20
"""Of trees read, or of paths made. A small pack can name one large tree many times."""

type Entry = tuple[int, str]
"""A mode and an object id."""


@dataclass(frozen=True, slots=True)
class Change:
    path: bytes
    old: Entry | None
    new: Entry | None
    is_old_known: bool = True
    renamed_from: bytes | None = None


@dataclass(slots=True)
class Changes:
    files: list[Change] = field(default_factory=list)
    is_whole: bool = True
    missing: list[str] = field(default_factory=list)
    """The trees and files to fetch next."""


def between(history: History, old: str | None, new: str, pushed: Collection[str]) -> Changes:
    """`old` is None for a first commit. Where it cannot be read, what was `pushed` is new."""
    found, before, after = Changes(), history.commit(old) if old else None, history.commit(new)
    if after is None:
        return Changes(is_whole=False)
    folders = [(b"", before.tree if before else None, after.tree, bool(before or not old))]
    known, room = history.objects.found, _MOST_BYTES
    for count, (folder, old_id, new_id, is_known) in enumerate(folders):
        is_full = count == _MOST_TREES or len(found.files) > MOST_FILES or room < 0
        if is_full or len(folder) > _LONGEST_PATH:
            found.is_whole = False
            break
        if old_id == new_id:
            continue
        room -= sum(known[each].size for each in (old_id, new_id) if each and each in known)
        was, now = _tree(history, old_id, found), _tree(history, new_id, found)
        is_known = is_known and was is not None
        found.is_whole &= is_known and now is not None
        if now is None:
            continue
        for name in sorted({*(was or ()), *now}):
            left, right = (was or {}).get(name), now.get(name)
            if left == right or not (is_known or (right and right[1] in pushed)):
                continue
            path, inside = folder + name[:_LONGEST_PATH], (_folder(left), _folder(right))
            if any(inside) and len(folders) <= _MOST_TREES:
                folders.append((path + b"/", inside[0], inside[1] or "", is_known))
            left, right = (None if _folder(each) else each for each in (left, right))
            if (left or right) and len(found.files) <= MOST_FILES + 1:
                found.files.append(Change(path, left, right, is_known))
    found.is_whole &= len(found.files) <= MOST_FILES
    found.files = sorted(_with_renames(found.files[:MOST_FILES]), key=lambda each: each.path)
    found.missing = found.missing or _files_to_fetch(history, found.files[:MOST_SHOWN])
    return found


def paths(history: History, commits: Iterable[str]) -> dict[str, tuple[bytes, str]]:
    """For each file's id in these commits, a path to it, and the first of them that has it."""
    found: dict[str, tuple[bytes, str]] = {}
    seen: set[str] = set()
    room = _MOST_BYTES
    for commit_id in commits:
        folders = [(b"", commit.tree)] if (commit := history.commit(commit_id)) else []
        for folder, tree_id in folders:
            if tree_id in seen or len(seen) == _MOST_TREES:
                continue
            seen.add(tree_id)
            for name, entry in (history.tree(tree_id) or {}).items():
                if entry[1] in history.objects.found and entry[1] not in found:
                    found[entry[1]] = (path := (folder + name)[:_LONGEST_PATH]), commit_id
                    folders += [(path + b"/", entry[1])] if _folder(entry) else []
                    if (room := room - len(path)) < 0:
                        return found
    return found


def text_of(history: History, entry: Entry | None) -> bytes | None:
    """A file's content, if it is here, and is text that is short enough to show."""
    if entry is None:
        return b""
    if entry[0] == SUBMODULE:
        return f"Submodule commit {entry[1]}\n".encode()
    content = history.objects.content(entry[1], Kind.BLOB)
    return None if content is None or len(content) > LARGEST_SHOWN or 0 in content else content


def _tree(history: History, tree_id: str | None, found: Changes) -> Tree | None:
    if not tree_id:
        return {}
    if (tree := history.tree(tree_id)) is None:
        found.missing.append(tree_id)
    return tree


def _folder(entry: Entry | None) -> str | None:
    return entry[1] if entry and stat.S_IFMT(entry[0] & 0xFFFF) == stat.S_IFDIR else None


def _with_renames(files: list[Change]) -> list[Change]:
    """Joins a deletion with an addition of the very same content."""
    deleted = {each.old: each for each in files if each.new is None}
    renames = {
        each.path: deleted.pop(each.new)
        for each in files
        if each.old is None and each.new in deleted
    }
    joined = set(renames.values())
    return [
        replace(each, old=each.new, renamed_from=renames[each.path].path)
        if each.old is None and each.path in renames
        else each
        for each in files
        if each not in joined
    ]


def _files_to_fetch(history: History, files: list[Change]) -> list[str]:
    def absent(entries: Iterable[Entry | None]) -> list[str]:
        wanted = (each[1] for each in entries if each and each[0] != SUBMODULE)
        return [each for each in wanted if each not in history.objects.found]

    files = [each for each in files if not (each.old and each.new and each.old[1] == each.new[1])]
    shown = [each for each in files if each.new and text_of(history, each.new) is not None]
    # Deleted files come last and apart, since one large file fails the whole read.
    needed = absent(each.new for each in files) + absent(each.old for each in shown)
    return needed or absent(each.old for each in files if each.new is None)
