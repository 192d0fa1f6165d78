"""The list of holds. A row keeps its place until the reader clears it away."""

from collections.abc import Sequence

from holdshort.cli.api import ApiDocument

ENDED = "ended"
"""Stands for the state of a hold that left the queue while nobody had it open."""


def awaits_reader(hold: ApiDocument) -> bool:
    """Whether the person at this terminal may approve or answer it."""
    you = hold["you"]
    return hold["state"] == "pending" and bool(you["may_approve"] or you["may_answer"])


class Queue:
    def __init__(self) -> None:
        self.rows: dict[str, ApiDocument] = {}
        """By id, oldest first."""
        self.selected: str | None = None
        self.is_open = True
        """Whether the reader chose the selected hold. Fetching it starts their reading time."""

    @property
    def place(self) -> int:
        return list(self.rows).index(self.selected) if self.selected else 0

    @property
    def pending(self) -> int:
        return sum(hold["state"] == "pending" for hold in self.rows.values())

    def merge(self, pending: Sequence[ApiDocument]) -> None:
        """`pending` is the oldest pending holds, in order. New ones go to the end."""
        listed = {hold["id"]: hold for hold in pending}
        for hold_id, hold in self.rows.items():
            if hold["state"] == "pending" and hold_id not in listed:
                self.rows[hold_id] = {**hold, "state": ENDED}
        self.rows |= listed
        self.selected = self.selected or next(iter(self.rows), None)
        # A hold that arrives in an empty list stays unopened: the reader may have walked away.
        self.is_open = self.is_open and self.selected is not None

    def update(self, hold: ApiDocument) -> None:
        if hold["id"] in self.rows:
            self.rows[hold["id"]] = hold

    def move(self, by: int) -> None:
        if ids := list(self.rows):
            self.selected = ids[min(max(self.place + by, 0), len(ids) - 1)]

    def move_to_next(self) -> bool:
        """To the next hold that this person may decide, going round. Returns whether any is."""
        ids, after = list(self.rows), self.place + 1
        for hold_id in ids[after:] + ids[: after - 1]:
            hold = self.rows[hold_id]
            if awaits_reader(hold):
                self.selected = hold_id
                return True
        return False

    def clear_ended(self) -> None:
        self.rows = {key: hold for key, hold in self.rows.items() if hold["state"] == "pending"}
        if self.selected not in self.rows:
            self.selected = next(iter(self.rows), None)
