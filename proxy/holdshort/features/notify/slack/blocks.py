"""Block Kit, safe for an agent's text and within Slack's limits.

An agent's words go only into the `text` elements of rich text. Slack parses nothing in those: a
mention or a link there would have to be an element of its own.
"""

import orjson

from holdshort.base.text import clip, inert
from holdshort.features.notify.slack.api import Json

# Slack documents 50 blocks, and 3,000 characters in a text. It also refuses a message whose blocks
# come to about 13,000 characters. These leave room for the header and the buttons.
_MOST_BLOCKS = 40
_MOST_BYTES = 9000


def text(words: str, *, bold: bool = False, code: bool = False) -> Json:
    element: Json = {"type": "text", "text": words or " "}
    if style := {name: True for name, is_on in (("bold", bold), ("code", code)) if is_on}:
        element["style"] = style
    return element


def rich(*elements: Json, kind: str = "section") -> Json:
    return {"type": "rich_text", "elements": [{"type": f"rich_text_{kind}", "elements": elements}]}


def label(words: str) -> Json:
    """For Holdshort's own words only."""
    return {"type": "plain_text", "text": words, "emoji": False}


def button(words: str, action: str, **more: str) -> Json:
    return {"type": "button", "text": label(words), "action_id": action, **more}


def shown(words: str, limit: int) -> str:
    return clip(inert(words[: limit + 1]), limit)


class BlockList:
    """Collects blocks up to Slack's limits, and records whether anything was left out."""

    def __init__(self) -> None:
        self.blocks: list[Json] = []
        self.is_cut = False
        self._room = _MOST_BYTES

    def fit(self, words: str, limit: int, *, keep: str = "") -> str:
        """Line breaks are escaped unless kept, so that a value cannot pose as another line."""
        start = inert(words[: limit + 1], keep=keep)
        self.is_cut |= len(start) > limit
        return clip(start, limit)

    def add(self, *elements: Json, kind: str = "section") -> None:
        block = rich(*elements, kind=kind)
        size = len(orjson.dumps(block))
        if size > self._room or len(self.blocks) >= _MOST_BLOCKS:
            # Nothing more is added, or a row could stand under the wrong title.
            self.is_cut, self._room = True, 0
        else:
            self._room -= size
            self.blocks.append(block)
