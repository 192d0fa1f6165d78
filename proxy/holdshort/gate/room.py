import asyncio

from holdshort.audit.chain import Event


class WaitingRoom:
    """Wakes the clients of a hold when the audit log shows that it changed."""

    def __init__(self) -> None:
        self._bells: dict[str, set[asyncio.Event]] = {}
        self.is_closing = False

    def enter(self, hold_id: str, bell: asyncio.Event) -> None:
        self._bells.setdefault(hold_id, set()).add(bell)

    def exit(self, hold_id: str, bell: asyncio.Event) -> None:
        self._bells[hold_id].discard(bell)
        if not self._bells[hold_id]:
            del self._bells[hold_id]

    def has(self, hold_id: str) -> bool:
        return hold_id in self._bells

    def notice(self, event: Event) -> None:
        for bell in self._bells.get(event.get("hold", ""), ()):
            bell.set()

    def close(self) -> None:
        self.is_closing = True
        for bells in self._bells.values():
            for bell in bells:
                bell.set()
