"""Git's smart HTTP protocol and Git LFS: a fetch is a read, and a push is one action a ref."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

import re2

from holdshort.base.units import format_size
from holdshort.request.action import MAX_ACTIONS, Action, Fields
from holdshort.request.detectors.search import Finding, secrets_search
from holdshort.request.effect import Effect
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.formats.git_history import History
from holdshort.request.formats.git_pack import GitObjects
from holdshort.request.http import Request
from holdshort.request.lenses import git_lfs
from holdshort.request.parsed import Parsed

PUSH_TYPE = "application/x-git-receive-pack-request"

_FLUSH = b"0000"
_MOST_WALKS = 20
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

    @property
    def deletes(self) -> bool:
        return not self.new.strip("0")

    @property
    def creates(self) -> bool:
        return not (self.deletes or self.old.strip("0"))

    @property
    def updates(self) -> bool:
        return not (self.deletes or self.creates)

    @property
    def is_tag(self) -> bool:
        return self.ref.startswith("refs/tags/")

    @property
    def name(self) -> str:
        if self.is_tag:
            return f"tag {self.ref.removeprefix('refs/tags/')}"
        return self.ref.removeprefix("refs/heads/")


@dataclass(frozen=True, slots=True)
class Push:
    commands: tuple[Command, ...]
    capabilities: frozenset[str]
    options: tuple[str, ...] = ()
    pack_at: int = 0
    """Where in the body the commands end."""


@dataclass(frozen=True, slots=True)
class PackFacts:
    """What a push's pack shows with no help from the server. It keeps none of the objects."""

    fast_forwards: frozenset[Command] = frozenset()
    secrets: tuple[Finding, ...] = ()
    unreadable: str | None = None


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
        return _parse_push(_Packets(content))
    except _Malformed:
        return None


def may_be_a_push(request: Request) -> bool:
    """It needs no body, and holds however the path is spelt."""
    is_typed = PUSH_TYPE in request.header("content-type").lower()
    return is_typed or "git-receive-pack" in unquote(request.path).lower()


def push_in(parsed: Parsed) -> Push | None:
    """None unless the request is a push, with commands that can be read. Raises BodyUnread."""
    if may_be_a_push(parsed.request):
        with suppress(Unreadable):
            push = parsed.once(_commands)
            return push if push and push.commands else None
    return None


def typed_push_in(parsed: Parsed) -> Push | None:
    """`push_in`, for a request that nothing but a git server could take."""
    request = parsed.request
    is_typed = request.values("content-type") == [PUSH_TYPE]
    return push_in(parsed) if is_typed and request.path.endswith("/git-receive-pack") else None


def pack_facts(parsed: Parsed) -> PackFacts:
    """Nothing, for a request that is no push. Raises BodyUnread."""
    return parsed.once(_pack_facts) if push_in(parsed) else PackFacts()


def history_in(
    parsed: Parsed, push: Push, on_content: Callable[[bytes], None] | None = None
) -> History:
    """Reads the pack, from disk if the body is large. Raises Unreadable."""
    objects = GitObjects(len(push.commands[0].new), on_content)
    objects.read(_pack(parsed, push))
    return History(objects)


def _pack(parsed: Parsed, push: Push) -> Iterator[bytes]:
    large, skipped = parsed.request.large_body, push.pack_at
    try:
        for block in large.read() if large else [parsed.content]:
            for at in range(skipped, len(block), 1 << 20):
                yield block[at : at + (1 << 20)]
            skipped = max(skipped - len(block), 0)
    except OSError:
        raise Unreadable("Holdshort's disk failed as it read the git pack.") from None


def _commands(parsed: Parsed) -> Push | None:
    return parse_push(parsed.opening)  # they come before the pack


def _pack_facts(parsed: Parsed) -> PackFacts:
    push, search, place = parsed.once(_commands), secrets_search(), "pushed commits"
    assert push
    try:
        history = history_in(parsed, push, lambda content: search.read(content, place))
        moved = [each for each in push.commands if each.updates and not each.is_tag]
        proved = frozenset(e for e in moved[:_MOST_WALKS] if history.descends(e.new, e.old))
        history.walk(history.peeled(each.new) for each in push.commands)  # checks every commit
    except Unreadable as error:
        return PackFacts(secrets=tuple(search.findings()), unreadable=str(error))
    return PackFacts(proved, tuple(search.findings()))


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
    push = parsed.once(_commands)
    if push is None or not push.commands:
        raise Unreadable("The body is not a git push.")
    return [_action(command, push.options, parsed.once(_pack_facts)) for command in push.commands]


def _action(command: Command, options: tuple[str, ...], pack: PackFacts) -> Action:
    new, name = command.new, command.name
    args = {"ref": command.ref, "old": command.old, "new": new, "options": list(options)}
    is_safe = command.creates or command in pack.fast_forwards
    if command.deletes:
        operation, effect, summary = "git.delete", Effect.DESTROY, f"Delete {name}"
    elif command.creates:
        operation, effect, summary = "git.create", Effect.WRITE, f"Create {name} at {new[:7]}"
    else:
        operation, effect, summary = "git.update", Effect.WRITE, f"Push {new[:7]} to {name}"
    return Action(
        operation,
        args=Fields({**args, "fast_forward": is_safe}),
        effect=effect,
        summary=summary,
        shown_as="ref",
        unreadable=pack.unreadable,
    )


class _Packets(Iterator[str | None]):
    """Each pkt-line, and None for a flush. The caller stops before the pack."""

    def __init__(self, content: bytes) -> None:
        self._content, self._count = content, 0
        self.at = 0

    def __next__(self) -> str | None:
        content, at = self._content, self.at
        self._count += 1
        if self._count > _MAX_LINES:
            raise Unreadable(f"The push has more than {_MAX_LINES:,} lines before its pack.")
        head = content[at : at + 4]
        if len(head) < 4 or head.strip(_HEX):
            raise _Malformed
        size = int(head, 16)
        if 0 < size < 4 or at + size > len(content):
            raise _Malformed
        self.at += size or 4
        return content[at + 4 : at + size].decode(errors="replace") if size else None


def _parse_push(packets: _Packets) -> Push:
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
    return Push(tuple(map(_command, lines)), frozenset(capabilities), options, packets.at)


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
