"""What an agent asks for in its Holdshort-* headers."""

from dataclasses import dataclass
from typing import Self

from holdshort.base.units import parse_duration
from holdshort.request.http import Request

LONGEST_WAIT = 3600


class BadOption(Exception):
    """The message is a sentence for the agent."""


@dataclass(frozen=True, slots=True)
class AgentOptions:
    wait: float | None
    later: bool

    @classmethod
    def of(cls, request: Request) -> Self:
        wait, deliver = request.header("holdshort-wait"), request.header("holdshort-deliver")
        if deliver.lower() not in ("", "later"):
            raise BadOption('Holdshort-Deliver takes only the value "later".')
        return cls(seconds(wait, "Holdshort-Wait") if wait else None, later=bool(deliver))


def seconds(text: str, name: str) -> float:
    try:
        return min(parse_duration(text), LONGEST_WAIT)
    except ValueError:
        raise BadOption(f"{name} takes a number of seconds, such as 30.") from None
