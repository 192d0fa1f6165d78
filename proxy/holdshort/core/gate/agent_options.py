"""How long an agent asks to wait for a decision, in a header or a parameter."""

from holdshort.base.units import parse_duration
from holdshort.request.http import Request

LONGEST_WAIT = 3600


class BadOption(Exception):
    """The message is a sentence for the agent."""


def wait_asked(request: Request) -> float | None:
    wait = request.header("holdshort-wait")
    return seconds(wait, "Holdshort-Wait") if wait else None


def seconds(text: str, name: str) -> float:
    try:
        return min(parse_duration(text), LONGEST_WAIT)
    except ValueError:
        raise BadOption(f"{name} takes a number of seconds, such as 30.") from None
