"""Guesses each operation's tier from its names, and orders the routes so that each can match.

A guess never gives a lower tier than the default for the method.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from holdshort.features.policy_tools.importing.spec import Operation
from holdshort.policy.patterns.paths import PathPattern
from holdshort.request.effect import Effect

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
# A path placeholder must not shadow a variable that conditions use.
_TAKEN = "agent method host path query body params headers operation tool args hints".split()


@dataclass(frozen=True, slots=True)
class Guess:
    tier: int
    effect: Effect
    remark: str | None = None
    """For the person who reviews the draft."""


@dataclass(frozen=True, slots=True)
class SpecRoute:
    operation: Operation
    path: str
    pattern: PathPattern
    guess: Guess

    @property
    def specimen(self) -> str:
        return _PLACEHOLDER.sub("x1", self.path)


def routes(operations: tuple[Operation, ...]) -> tuple[list[SpecRoute], list[str]]:
    """The routes, with those that need a rule first, and why any operation was skipped."""
    found, skipped = [], []
    for operation in operations:
        path = _path(operation.path)
        try:
            found.append(SpecRoute(operation, path, PathPattern.parse(path), guess(operation)))
        except ValueError as error:
            skipped.append(f"{operation.method}: {error}")
    gated = sorted((route for route in found if route.guess.tier), key=_literal_first)
    return _merged(gated) + [route for route in found if not route.guess.tier], skipped


def _path(written: str) -> str:
    taken = set(_TAKEN)

    def placeholder(found: re.Match[str]) -> str:
        name = re.sub(r"[^A-Za-z0-9]+", "_", found[1]).strip("_")
        name = name if name[:1].isalpha() else f"p{name}"
        while name in taken:
            name += "_"
        taken.add(name)
        return f"{{{name}}}"

    path = re.sub(r"/:(\w+)", r"/{\1}", re.split(r"[?#]", written)[0])
    path = _PLACEHOLDER.sub(placeholder, path.replace("}{", "_")).replace("*", "%2A")
    return "/" + "/".join(filter(None, path.split("/")))


def _literal_first(route: SpecRoute) -> tuple[list[tuple[bool, int, str]], str]:
    segments = [
        (
            bool(each.names),
            -len("".join(each.literals)) if each.names else 0,
            "".join(each.literals),
        )
        for each in route.pattern.runs[0]
    ]
    return segments, route.operation.method


def _merged(ordered: list[SpecRoute]) -> list[SpecRoute]:
    """Drop each route that an earlier one shadows, and give that one the higher tier."""
    kept: list[SpecRoute] = []
    peers: defaultdict[object, list[int]] = defaultdict(list)
    for route in ordered:
        specimen = route.pattern.specimen()
        places = peers[route.operation.method, len(specimen)]
        at = next((at for at in places if kept[at].pattern.match(specimen) is not None), None)
        if at is None:
            places.append(len(kept))
            kept.append(route)
        elif route.guess.tier > kept[at].guess.tier:
            kept[at] = replace(kept[at], guess=route.guess)
    return kept


SAFE_METHODS = ("GET", "HEAD", "OPTIONS")

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_READ = set(
    "get list search query find lookup fetch retrieve read describe count preview validate "
    "estimate calculate render".split()
)
_DESTROY = set("delete remove destroy purge erase wipe truncate drop".split())
_SEND = set("send notify publish broadcast".split())
_WRITE = _DESTROY | _SEND | set("create update cancel reset revoke approve set add".split())
_PAY = set("pay payment refund payout charge withdraw withdrawal topup purchase".split())
_MOVES = set("transfer capture checkout".split())
_GRANT = set(
    "grant permission role member membership collaborator invite invitation acl credential "
    "password token key iam admin".split()
)
_BULK = set("bulk batch all many collection purge wipe truncate".split())


def guess(operation: Operation) -> Guess:
    segments = [each for each in operation.path.split("/") if each]
    literals = [words(re.sub(r"\{[^}]*\}", "", each)) for each in segments]
    last = next(filter(None, reversed(literals)), [])
    named = words(re.split(r"[/.]", operation.id)[-1])
    verbs = {each[0] for each in (named, words(operation.summary)) if each}
    verbs -= {operation.method.lower()} if operation.method in SAFE_METHODS else set()
    nouns = {word.removesuffix("s") for word in (*last, *named)}
    if operation.method in SAFE_METHODS:
        if not verbs & _WRITE or verbs & _READ or "get" in named:
            return Guess(0, Effect.READ)
        effect = Effect.DESTROY if verbs & _DESTROY else Effect.WRITE
        return Guess(1, effect, "Its name says that it changes something, despite its method.")
    if operation.method == "DELETE" or (verbs | set(last)) & _DESTROY:
        is_collection = bool(segments) and "{" not in segments[-1] and segments[-1].endswith("s")
        if nouns & _BULK or is_collection:
            return Guess(2, Effect.DESTROY, "Tier 2 suggested: it may delete many things at once.")
        return Guess(1, Effect.DESTROY)
    is_read = (verbs | set(last[-1:])) & _READ and not verbs & _WRITE
    if is_read and operation.method in ("POST", "QUERY"):
        remark = "LIKELY A READ. If it changes nothing, write tier: 0 and effect: read."
        return Guess(1, Effect.WRITE, remark)
    if nouns & (_PAY | _MOVES):
        return Guess(2, Effect.PAY, "Tier 2 suggested: it may move money or ownership.")
    if nouns & _GRANT:
        return Guess(2, Effect.GRANT, "Tier 2 suggested: it may grant access.")
    return Guess(1, Effect.SEND if (verbs | nouns) & _SEND else Effect.WRITE)


def words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]
