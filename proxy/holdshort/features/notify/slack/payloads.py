"""What Slack sends for a click or a dialog."""

from dataclasses import dataclass
from urllib.parse import parse_qs

import orjson

VERDICTS = ("approve", "reject")
REASON = "reason"
"""The id of the dialog's input block, and of the input in it."""


@dataclass(frozen=True, slots=True)
class Choice:
    member: str
    verdict: str
    hold_id: str
    digest: str
    """The hold's digest when the message was posted."""
    trigger: str | None = None
    """Slack's `trigger_id`, needed to open a dialog. None if this came from a dialog."""
    reason: str | None = None


def parse(body: bytes) -> Choice | None:
    """None if it asks for nothing, as a click on a link does. Raises ValueError."""
    try:
        payload = orjson.loads(parse_qs(body.decode(), max_num_fields=10)["payload"][0])
        member = _text(payload["user"]["id"])
        if payload["type"] == "block_actions" and payload["actions"][0]["action_id"] in VERDICTS:
            action = payload["actions"][0]
            hold_id, digest = _text(action["value"]).split()
            trigger = _text(payload["trigger_id"])
            return Choice(member, action["action_id"], hold_id, digest, trigger=trigger)
        if payload["type"] == "view_submission" and payload["view"]["callback_id"] in VERDICTS:
            view = payload["view"]
            hold_id, digest = _text(view["private_metadata"]).split()
            reason = _text(view["state"]["values"][REASON][REASON]["value"] or "")
            return Choice(member, view["callback_id"], hold_id, digest, reason=reason)
    except (LookupError, TypeError):
        raise ValueError("a field is missing") from None
    return None


def _text(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError("a field is not text")
    return value
