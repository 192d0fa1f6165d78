"""Finds out what a push would do, from its pack and from the server."""

from dataclasses import dataclass, field

from holdshort.core.offload import body_workers
from holdshort.features.previews.origin_reader import Reader
from holdshort.features.previews.push import changes
from holdshort.features.previews.push.changes import Changes
from holdshort.features.previews.push.server import GitServer
from holdshort.policy.verdict import Verdict
from holdshort.request.action import Action
from holdshort.request.detectors.search import Finding, secrets_search
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.formats.git_history import History
from holdshort.request.formats.git_pack import GitObjects, Kind
from holdshort.request.http import Request
from holdshort.request.lenses import git
from holdshort.request.lenses.git import Command
from holdshort.request.parsed import Parsed

MOST_STUDIED = 20
MOST_COMPARED = 3
_MOST_ROUNDS = 16


@dataclass(slots=True)
class Move:
    """What happens to one ref."""

    command: Command
    is_forced: bool | None
    """None if that could not be found out."""
    added: list[str] = field(default_factory=list)
    has_all_added: bool = False
    erased: list[str] = field(default_factory=list)
    tip: str = ""
    """The commit that it will point at."""
    base: str | None = None
    """The commit that `changes` start from."""
    changes: Changes | None = None


@dataclass(slots=True)
class Study:
    moves: list[Move]
    options: list[str]
    history: History
    pushed: set[str] = field(default_factory=set)
    """The ids of the pack's objects."""
    paths: dict[str, tuple[bytes, str]] = field(default_factory=dict)
    secrets: list[Finding] = field(default_factory=list)
    """The place of each is an object's id."""
    unreadable: str | None = None
    server_failure: str | None = None


def refs_in(verdict: Verdict) -> list[Action]:
    return [each for each in verdict.actions if each.shown_as == "ref"]


async def of(request: Request, verdict: Verdict, reader: Reader, expected: frozenset[str]) -> Study:
    """`expected` are the kinds of finding that the policy passes over."""
    actions = refs_in(verdict)
    moves = list({(move := _move(each)).command: move for each in actions}.values())
    study = Study(moves, actions[0].args.get("options"), History(GitObjects(40)))
    study.unreadable = actions[0].unreadable
    if study.unreadable or all(each.command.deletes for each in moves):
        return study
    try:
        study.history = await body_workers.run(_history, request)
        await _fill_in(study, GitServer(reader, request, verdict, study.history.objects), expected)
    except Unreadable as error:
        study.unreadable = str(error)
    return study


def _move(action: Action) -> Move:
    command = Command(*map(action.args.get, ("old", "new", "ref")))
    if command.deletes or action.args.get("fast_forward"):
        return Move(command, is_forced=False)
    # Git moves a tag only by force, even to a later commit.
    return Move(command, is_forced=command.is_tag or None)


def _history(request: Request) -> History:
    if (push := git.push_in(parsed := Parsed(request))) is None:
        raise Unreadable("Its git pack is inside another request.")
    return git.history_in(parsed, push)


async def _fill_in(study: Study, server: GitServer, expected: frozenset[str]) -> None:
    history, objects = study.history, study.history.objects
    whole, bases = set(objects.found), objects.missing_bases
    await server.objects((), sorted(bases))
    study.pushed = objects.ids_in(1)
    moves = [each for each in study.moves if not each.command.deletes][:MOST_STUDIED]
    for move in moves:
        await _trace(move, history, study.pushed, server)
    compared = [each for each in moves if each.added or each.command.updates][:MOST_COMPARED]
    ends = [end for each in compared for end in (each.base, each.tip) if end]
    await server.objects([*ends, *(each.tip for each in moves if not each.added)])
    study.pushed = objects.ids_in(1)  # more of its deltas can be applied by now
    for move in compared:
        for _ in range(_MOST_ROUNDS):  # one for each level of folders
            sides = (history, move.base, move.tip, study.pushed)
            move.changes = await body_workers.run(changes.between, *sides)
            if not await server.objects((), move.changes.missing):
                break
    study.server_failure = server.failure
    oldest_first = [commit for each in moves for commit in reversed(each.added)]
    study.paths = await body_workers.run(changes.paths, history, oldest_first)
    order = (whole, bases - study.pushed, study.pushed - whole)
    study.secrets = await body_workers.run(_secrets, study, order, expected)


async def _trace(move: Move, history: History, pushed: set[str], server: GitServer) -> None:
    """Which commits the ref gains, and which it loses."""
    run, command = body_workers.run, move.command
    old = command.old if command.updates and not command.is_tag else ""
    move.tip = await run(history.peeled, command.new)
    _, edges = await run(history.walk, [move.tip], old)
    # The push leaves out the commits that the server has on other branches.
    elsewhere = [each for each in edges if each != old] if old else []
    gained = await server.commits(elsewhere, [old]) if elsewhere else set()
    move.has_all_added = gained is not None
    reached, ends = await run(history.walk, [move.tip], old)
    if move.is_forced is None and old in ends:
        move.is_forced = False
    elif move.is_forced is None:
        lost = await server.commits([old], edges)
        if lost is not None and not lost:
            move.is_forced = False
        elif not edges or old in (lost or ()):
            move.is_forced = True
            kept, (earlier, _) = set(reached), await run(history.walk, [old])
            move.erased = [e for e in earlier if e in (lost or ()) and e not in kept]
    had = set((await run(history.walk, [old]))[0])
    move.added = [e for e in reached if (e in pushed or e in (gained or ())) and e not in had]
    move.base = old or await run(_branch_point, history, move)


def _branch_point(history: History, move: Move) -> str | None:
    """The first commit before those added, along first parents."""
    added, at = set(move.added), move.tip
    while at in added and (commit := history.commit(at)):
        if not commit.parents:
            return None
        at = commit.parents[0]
    return at


def _secrets(study: Study, order: tuple[set[str], ...], expected: frozenset[str]) -> list[Finding]:
    """A search counts each value once, so a delta is not blamed for a secret in its base."""
    if "all" in expected or "secret" in expected:
        return []
    search, objects = secrets_search(expected), study.history.objects.found
    for object_id in (each for group in order for each in sorted(group)):
        if (found := objects.get(object_id)) and found.content and found.kind is not Kind.TREE:
            search.read(found.content, object_id)
    return [each for each in search.findings() if each.place in study.pushed]
