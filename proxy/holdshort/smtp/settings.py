"""The SMTP command-line settings. Importing this loads no SMTP library."""

from dataclasses import dataclass
from enum import StrEnum


class Security(StrEnum):
    STARTTLS = "starttls"
    IMPLICIT = "implicit"
    NONE = "none"


@dataclass(frozen=True, slots=True)
class MailSettings:
    listen: tuple[str, int]
    relay: tuple[str, int]
    security: Security
