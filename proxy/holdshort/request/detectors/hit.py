"""One value that a detector found."""

from dataclasses import dataclass, field
from enum import StrEnum


class HitKind(StrEnum):
    SECRET = "secret"
    CARD = "card"
    IBAN = "iban"
    PERSONAL_DATA = "personal_data"


@dataclass(frozen=True, slots=True)
class Hit:
    kind: HitKind
    label: str
    """What it is, such as `Stripe key`."""
    start: int
    value: bytes = field(repr=False)
    """Normalised, so that a repeat is not counted."""
