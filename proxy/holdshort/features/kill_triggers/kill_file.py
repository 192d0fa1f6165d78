"""A kill that is in force while a file exists. It needs neither the admin API nor the store."""

import asyncio
import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ruamel.yaml import YAML

from holdshort.base.text import clip
from holdshort.core.holds.errors import Conflict
from holdshort.core.kills.kills import EVERY, Kill, KillScope, KillSource, Level
from holdshort.core.kills.switch import KillSwitch
from holdshort.policy.patterns.hosts import host_or_wildcard
from holdshort.store.interface import StoreError

ACTOR = "kill-file"

_POLL_SECONDS = 0.1
_MOST_BYTES = 4096
_KEYS = {"level", "agent", "host", "rule", "reason"}

type Order = tuple[KillScope, str | None]


class KillFile:
    def __init__(
        self,
        path: Path,
        switch: KillSwitch,
        knows_rule: Callable[[str], bool],
        inherited: Iterable[str] = (),
        *,
        may_lift: bool = True,
    ) -> None:
        """`inherited` kills are from before a restart. The file decides whether they stay."""
        self._path, self._switch, self._knows_rule = path, switch, knows_rule
        self._content: bytes | None = None
        self._lifting: asyncio.Task[None] | None = None
        self._outdated, self._may_lift = set(inherited), may_lift
        self._current: Kill | None = None

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            self.look()

    def look(self) -> None:
        content = self._read()
        if content != self._content or self._switch.overruled:
            self._switch.overruled.clear()
            self._content = content
            self._obey(None if content is None else parse(content, self._knows_rule))
        # In a separate task, so that a slow store cannot delay the next kill.
        if self._outdated and (self._lifting is None or self._lifting.done()):
            self._lifting = asyncio.create_task(self._lift())

    def _obey(self, order: Order | None) -> None:
        if self._current:
            self._outdated.add(self._current.id)
            self._switch.pinned.discard(self._current.id)
        self._current = order and self._switch.trip(order[0], ACTOR, order[1], KillSource.FILE)
        if self._current:
            self._switch.pinned.add(self._current.id)

    async def _lift(self) -> None:
        """Lift outdated kills, but only once the store has them and has revoked their approvals."""
        with suppress(StoreError, Conflict):
            for kill_id in list(self._outdated):
                is_in_force = any(kill.id == kill_id for kill in self._switch.in_force)
                if is_in_force and not self._may_lift:
                    await self._switch.leave_to_a_person(kill_id)
                elif is_in_force:
                    await self._switch.resume(kill_id, ACTOR, "The file was removed or changed.")
                self._outdated.discard(kill_id)
            return
        await asyncio.sleep(1)

    def _read(self) -> bytes | None:
        try:
            descriptor = os.open(self._path, os.O_RDONLY | os.O_NONBLOCK)
            try:
                return os.read(descriptor, _MOST_BYTES + 1)
            finally:
                os.close(descriptor)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            # Perhaps no descriptor is free. Fail closed: kill unless the file is certainly absent.
            return (self._content or b"") if self._may_exist() else None

    def _may_exist(self) -> bool:
        try:
            self._path.stat()
        except OSError as error:
            return not isinstance(error, FileNotFoundError | NotADirectoryError)
        return True


def parse(content: bytes, knows_rule: Callable[[str], bool]) -> Order:
    """The kill's scope and reason. What is not understood widens the kill, never narrows it."""
    text = content.decode(json.detect_encoding(content), "replace").strip()
    if text.lower() in ("", *Level):
        return KillScope(Level(text.lower() or Level.WRITES)), None
    try:
        written = YAML(typ="base", pure=True).load(text)
    except Exception:  # any text at all is a valid kill file
        written = None
    # A file over the limit was cut short, perhaps in the middle of a name, so do not trust it.
    if isinstance(written, dict) and len(content) <= _MOST_BYTES:
        with suppress(ValueError):
            return _less_unknown_rule(_scope(written), written.get("reason"), knows_rule)
    words = text.lower().replace(":", " ").replace(",", " ").split()
    wants_all = ":" in text and "all" in (word.strip("\"'{}") for word in words)
    return KillScope(Level.ALL if wants_all else Level.WRITES), clip(" ".join(text.split()), 200)


def _less_unknown_rule(
    scope: KillScope, reason: str | None, knows_rule: Callable[[str], bool]
) -> Order:
    """Widen the kill to every rule if its rule is unknown, or a typo would stop nothing."""
    if scope.rule is None or knows_rule(scope.rule):
        return scope, reason
    note = f'(The policy has no rule "{clip(scope.rule, 80)}", so this covers every rule.)'
    return replace(scope, rule=None), f"{reason} {note}" if reason else note


def _scope(written: dict[str, str]) -> KillScope:
    if written.keys() - _KEYS or not all(isinstance(v, str) and v for v in written.values()):
        raise ValueError("not a kill")
    "".join(written.values()).encode()  # YAML can spell a lone surrogate, which no store takes
    narrowing = {key: value for key, value in written.items() if value != EVERY}
    if host := narrowing.get("host"):
        host = host_or_wildcard(host)
    level = Level(written.get("level", Level.WRITES).lower())
    return KillScope(level, narrowing.get("agent"), host, narrowing.get("rule"))
