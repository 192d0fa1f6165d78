"""The dialogs that answer a click."""

from holdshort.core.holds import reading_time
from holdshort.core.holds.model import HoldDetails
from holdshort.features.notify.slack import message
from holdshort.features.notify.slack.api import Json
from holdshort.features.notify.slack.blocks import label, rich, shown, text
from holdshort.features.notify.slack.payloads import REASON, Choice

LONGEST_REASON = 2000

_LONGEST_LINE = 600


def asking_why(choice: Choice, dossier: HoldDetails) -> Json:
    description, verb = dossier.description, choice.verdict.capitalize()
    headline = description.preview.headline if description and description.preview else None
    lines = [each for each in (headline, description.summary if description else None) if each]
    if description and description.ask and not description.url:
        lines = [f"The agent says (unverified): {description.ask.action}"]
    hint = "The agent is told this." if choice.verdict == "reject" else "It goes in the audit log."
    field = {"type": "plain_text_input", "multiline": True, "max_length": LONGEST_REASON}
    blocks = [rich(text(shown(line, _LONGEST_LINE))) for line in lines]
    hold, is_approval = dossier.hold, choice.verdict == "approve"
    if is_approval and hold.min_reading:
        wait = reading_time.in_words(hold.min_reading)
        asked = f"Please read this. You can approve it {wait} after you first opened it."
        blocks = [rich(text(asked, bold=True)), *message.contents(dossier)]
    return {
        "type": "modal",
        "callback_id": choice.verdict,
        "private_metadata": f"{choice.hold_id} {choice.digest}",
        "title": label(f"{verb} this hold"),
        "submit": label(verb),
        "close": label("Cancel"),
        "blocks": [
            *blocks,
            {
                "type": "input",
                "block_id": REASON,
                "optional": is_approval and hold.tier < 2,
                "label": label("Reason"),
                "hint": label(hint),
                "element": {**field, "action_id": REASON},
            },
        ],
    }


def telling(why: str) -> Json:
    blocks = [rich(text(shown(why, _LONGEST_LINE)))]
    return {"type": "modal", "title": label("Holdshort"), "close": label("Close"), "blocks": blocks}
