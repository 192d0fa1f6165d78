"""Slack's side, played on an Origin: its Web API with its limits, and its signed requests."""

import json
import time
from itertools import count
from urllib.parse import urlencode

from slack_sdk.models.blocks import Block
from slack_sdk.models.views import View
from slack_sdk.signature import SignatureVerifier

from tests.support.origin import Answer

TOKEN = "xoxb-test-bot-token"
SIGNING_SECRET = "test-signing-secret"

_serial = count(1)


def nodes(value):
    """Every object in a JSON value."""
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from nodes(each)


def words(content):
    """What a person reads in a message or a dialog."""
    texts = (
        "".join(node["text"] for node in nodes(block) if isinstance(node.get("text"), str))
        for block in content["blocks"]
    )
    return "\n".join(texts)


def buttons(message):
    return {node["action_id"]: node for node in nodes(message) if node.get("type") == "button"}


def check_limits(content, most_blocks):
    """From Slack's Block Kit reference. The total is not in it: Slack refuses at about 13,200."""
    blocks = content["blocks"]
    assert len(blocks) <= most_blocks
    assert len(json.dumps(blocks, ensure_ascii=False, separators=(",", ":")).encode()) < 13_000
    assert len(content.get("text", "")) <= 4000
    for node in nodes(blocks):
        if isinstance(node.get("text"), str):
            assert 1 <= len(node["text"]) <= 3000
    for block in blocks:
        parsed = Block.parse(block)
        assert parsed is not None
        parsed.to_dict()  # which checks the SDK's own limits


class Slack:
    def __init__(self, origin):
        self.api = f"http://{origin.address}/api"
        self.posts = []  # each as it stands now
        self.dialogs = []
        self.error = None
        self.faults = []
        for method in ("chat.postMessage", "chat.update", "views.open"):
            origin.answer(f"/api/{method}", self._answer)

    def _answer(self, request):
        try:
            assert request.header("authorization") == f"Bearer {TOKEN}"
            answer = {"ok": False, "error": self.error} if self.error else self._call(request)
        except Exception as fault:
            self.faults.append(fault)
            answer = {"ok": False, "error": "invalid_blocks"}
        return Answer(json.dumps(answer).encode())

    def _call(self, request):
        call = json.loads(request.body)
        if request.path.endswith("views.open"):
            check_limits(call["view"], 100)
            View(**call["view"]).to_dict()
            self.dialogs.append(call["view"])
            return {"ok": True}
        check_limits(call, 50)
        if request.path.endswith("chat.update"):
            (post,) = (
                p for p in self.posts if (p["channel"], p["ts"]) == (call["channel"], call["ts"])
            )
            post.update(call)
        else:
            self.posts.append(post := call | {"ts": f"1700000000.{next(_serial):06}"})
        return {"ok": True, "channel": post["channel"], "ts": post["ts"]}

    def posts_about(self, hold_id):
        assert not self.faults
        return [post for post in self.posts if hold_id in post["text"]]


def click(member, message, action):
    return {
        "type": "block_actions",
        "user": {"id": member},
        "trigger_id": f"trigger.{next(_serial)}",
        "message": message,
        "actions": [buttons(message)[action]],
    }


def submit(member, dialog, reason, **changed):
    """Each input that is not `changed` has what the dialog opened with."""
    values = {}
    for block in (each for each in dialog["blocks"] if each["type"] == "input"):
        name, element = block["block_id"], block["element"]
        if element["type"] == "checkboxes":
            picked = [each for each in element["options"] if each["value"] in changed.get(name, ())]
            state = {"selected_options": picked if name in changed else element["initial_options"]}
        else:
            state = {
                "value": (changed | {"reason": reason}).get(name, element.get("initial_value"))
            }
        values[name] = {element["action_id"]: state}
    view = dialog | {"state": {"values": values}}
    return {"type": "view_submission", "user": {"id": member}, "view": view, "n": next(_serial)}


def signed(payload, *, secret=SIGNING_SECRET, age=0):
    """The headers and the body of Slack's request."""
    body, timestamp = urlencode({"payload": json.dumps(payload)}), str(int(time.time()) - age)
    signature = SignatureVerifier(secret).generate_signature(timestamp=timestamp, body=body)
    headers = {
        "Content-Type": "application/x-www-form-urlencoded",
        "X-Slack-Request-Timestamp": timestamp,
        "X-Slack-Signature": signature,
    }
    return headers, body.encode()
