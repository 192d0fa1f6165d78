"""A request as people see it and the store keeps it: whole, but for its credentials."""

from dataclasses import dataclass

from holdshort.actions.request import Headers


@dataclass(frozen=True, slots=True)
class Shown:
    method: str
    url: str
    headers: Headers
    body: bytes
    """With any Content-Encoding undone. Empty if it is unreadable."""
    size: int
    """Of the body as sent."""
    unreadable: str | None = None
    """Why the body cannot be shown, such as a limit that it passes."""
