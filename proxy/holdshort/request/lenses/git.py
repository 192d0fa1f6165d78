"""Git's smart HTTP protocol and Git LFS: a fetch is a read, and a push is one action a ref."""

from collections.abc import Iterator
from dataclasses import dataclass

import re2

from holdshort.base.units import format_size
from holdshort.request.action import MAX_ACTIONS, Action, Fields
from holdshort.request.effect import Effect
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.lenses import git_lfs
from holdshort.request.parsed import Parsed

_FLUSH = b"0000"
_HEX = b"0123456789abcdefABCDEF"
_MAX_LINES = 20_000
_ID = r"([0-9a-fA-F]{40}|[0-9a-fA-F]{64})"
_COMMAND = re2.compile(rf"{_ID} {_ID} ([^\x00-\x20\x7f]+)")
_FETCH = re2.compile(
    rb"0000$|[0-9a-f]{4}(want |command=|agent=|object-format=|server-option=|session-id=)"
)


@dataclass(frozen=True, slots=True)
class Command:
    """Move `ref` from `old` to `new`. An id of zeros stands for no object."""

    old: str
    new: str
    ref: str


@dataclass(frozen=True, slots=True)
class Push:
    commands: tuple[Command, ...]
    capabilities: frozenset[str]
    options: tuple[str, ...] = ()


class _Malformed(Exception):
    pass


def recognises(parsed: Parsed, segments: list[str]) -> bool:
    return bool(segments) and segments[-1].lower() == "git-receive-pack"


def read(parsed: Parsed, method: str, segments: list[str]) -> list[Action]:
    if method in ("GET", "HEAD") and segments[-2:] == ["info", "refs"]:
        return [Action("git.advertise", effect=Effect.READ, summary="List refs")]
    if method != "POST":
        return []
    if recognises(parsed, segments):
        if parsed.opening == _FLUSH:  # Git tries its credentials so before a large push.
            return _reading(parsed, segments, "git.probe", "Check access before a push")
        return parsed.once(_push)
    if segments[-1:] == ["git-upload-pack"] and _FETCH.match(parsed.content[:32]):
        return _reading(parsed, segments, "git.fetch", "Fetch")
    if segments[-4:] == ["info", "lfs", "locks", "verify"]:
        return _reading(parsed, segments, "git.lfs.locks", "List Git LFS locks")
    if segments[-4:] == ["info", "lfs", "objects", "batch"]:
        return _lfs_batch(parsed, segments)
    return []


def parse_push(content: bytes) -> Push | None:
    """None if this is no receive-pack request. Raises Unreadable if it is past a limit."""
    try:
        return _parse_push(_packets(content))
    except _Malformed:
        return None


def _reading(parsed: Parsed, segments: list[str], operation: str, summary: str) -> list[Action]:
    """A read, unless a forge could route the request to its API or its pages instead."""
    if (
        parsed.request.query
        or segments[0].lower() in ("api", "!api")
        or "-" in segments
        or not parsed.media_type.startswith(("application/x-git-", "application/vnd.git-lfs"))
    ):
        return []
    return [Action(operation, effect=Effect.READ, summary=summary)]


def _lfs_batch(parsed: Parsed, segments: list[str]) -> list[Action]:
    body = parsed.body
    if body.get("operation") == "download" and "operation" not in body.ambiguous:
        return _reading(parsed, segments, "git.lfs.download", "Download from Git LFS")
    summary = "Upload to Git LFS"
    if objects := git_lfs.objects_in(body):
        files = f"{len(objects):,} file{'s' * (len(objects) != 1)}"
        summary = f"Upload {files} ({format_size(sum(size for _, size in objects))}) to Git LFS"
    return [Action("git.lfs.upload", args=body, effect=Effect.WRITE, summary=summary)]


def _push(parsed: Parsed) -> list[Action]:
    push = parse_push(parsed.opening)  # the commands come before the pack
    if push is None or not push.commands:
        raise Unreadable("The body is not a git push.")
    return [_action(command, push.options) for command in push.commands]


def _action(command: Command, options: tuple[str, ...]) -> Action:
    old, new, ref = command.old, command.new, command.ref
    args = Fields({"ref": ref, "old": old, "new": new, "options": list(options)})
    name = ref.removeprefix("refs/heads/")
    if ref.startswith("refs/tags/"):
        name = f"tag {ref.removeprefix('refs/tags/')}"
    if not new.strip("0"):
        operation, effect, summary = "git.delete", Effect.DESTROY, f"Delete {name}"
    elif not old.strip("0"):
        operation, effect, summary = "git.create", Effect.WRITE, f"Create {name} at {new[:7]}"
    else:
        operation, effect, summary = "git.update", Effect.WRITE, f"Push {new[:7]} to {name}"
    return Action(operation, args=args, effect=effect, summary=summary, shown_as="ref")


def _packets(content: bytes) -> Iterator[str | None]:
    """Each pkt-line, and None for a flush. The caller stops before the pack."""
    at = 0
    for _ in range(_MAX_LINES):
        head = content[at : at + 4]
        if len(head) < 4 or head.strip(_HEX):
            raise _Malformed
        size = int(head, 16)
        if 0 < size < 4 or at + size > len(content):
            raise _Malformed
        yield content[at + 4 : at + size].decode(errors="replace") if size else None
        at += size or 4
    raise Unreadable(f"The push has more than {_MAX_LINES:,} lines before its pack.")


def _parse_push(packets: Iterator[str | None]) -> Push:
    lines: list[str] = []
    capabilities: set[str] = set()
    for packet in iter(packets.__next__, None):
        line, _, offered = packet.removesuffix("\n").partition("\0")
        capabilities.update(offered.split())
        if line == "push-cert":
            lines += _certified(packets)
        elif not line.startswith("shallow "):
            lines.append(line)
        if len(lines) > MAX_ACTIONS:
            raise Unreadable(f"The push changes more than {MAX_ACTIONS:,} refs.")
    options: tuple[str, ...] = ()
    if lines and "push-options" in capabilities:
        options = tuple(each.removesuffix("\n") for each in iter(packets.__next__, None))
    return Push(tuple(map(_command, lines)), frozenset(capabilities), options)


def _certified(packets: Iterator[str | None]) -> list[str]:
    """The commands in a push certificate, which git reads as one text, whatever its packets."""
    pieces = []
    for packet in iter(packets.__next__, "push-cert-end\n"):
        if packet is None or "\0" in packet:
            raise _Malformed
        pieces.append(packet)
    signed, *signatures = "".join(pieces).partition("\n\n")[2].split("\n-----BEGIN ")
    if len(signatures) > 1:  # Git would take all before the last one for commands.
        raise _Malformed
    return signed.removesuffix("\n").split("\n", MAX_ACTIONS)


def _command(line: str) -> Command:
    if not (found := _COMMAND.fullmatch(line)):
        raise _Malformed
    return Command(found[1].lower(), found[2].lower(), found[3])
