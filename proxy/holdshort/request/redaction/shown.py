"""A request as people see it and the store keeps it: whole, but for its credentials."""

from dataclasses import dataclass

from holdshort.request.http import Headers

HIDDEN_BY_LABEL = (
    'A "value" is redacted because the name beside it says that it is a secret. The agent wrote '
    "that name, so reject the request if you need to see the value."
)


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
    hides_by_label: bool = False
    """Whether a value is redacted only because another field calls it a secret."""
