"""What an agent asks of people, for tests of the places where they meet it."""

from holdshort.base.ids import new_id
from holdshort.core.holds.agent_statement import WorkContext
from holdshort.core.holds.model import Description
from holdshort.features.asking import agent_holds
from holdshort.policy.loader import load_policy

MARKUP = "<script>alert(1)</script><img src=x>[bold]<!channel>"
HIDDEN = "\x1b[2J\u202egpj\u200b\U000e0041"
HOSTILE = MARKUP + HIDDEN
ESCAPED = MARKUP + r"\x1b[2J\u202egpj\u200b\U000e0041"
ACTIVE = set("\x1b\u202e\u200b\U000e0041")

ASK = {
    "action": "Drop the staging database",
    "risk": "Last night's test data is lost for good.",
    "context": {"database": "staging-2", "tables": 14},
    "scope": {"run": "run-81", "task": "tidy-up", "session": "chat-5"},
}
QUESTION = {
    "question": "Where should the order export go?",
    "context": "Two buckets match the name in the ticket.",
    "scope": {"task": "export-orders"},
    "schema": {
        "type": "object",
        "properties": {
            "region": {
                "type": "string",
                "title": "Region",
                "oneOf": [{"const": "eu", "title": "Europe"}, {"const": "us", "title": "America"}],
            },
            "days": {"type": "integer", "title": "Days to keep", "minimum": 1, "maximum": 90},
            "notify": {
                "type": "string",
                "title": "Who to tell",
                "description": "They get a mail when it is done.",
                "format": "email",
            },
            "parts": {
                "type": "array",
                "title": "Parts",
                "items": {"type": "string", "enum": ["orders", "refunds", "notes"]},
                "default": ["orders"],
            },
            "compress": {"type": "boolean", "title": "Compress", "default": True},
        },
        "required": ["region", "days"],
    },
}


def hostile_ask():
    scope = dict.fromkeys(("run", "task", "session"), HOSTILE)
    return {"action": HOSTILE, "risk": HOSTILE, "context": {MARKUP: HOSTILE}, "scope": scope}


def hostile_question():
    words = {"type": "string", "title": HOSTILE, "description": HOSTILE}
    properties = {
        "__proto__": {**words, "oneOf": [{"const": HOSTILE, "title": f"No{HOSTILE}"}]},
        MARKUP: {**words, "default": HOSTILE},
    }
    schema = {"type": "object", "properties": properties, "required": ["__proto__"]}
    return {"question": HOSTILE, "context": HOSTILE, "schema": schema}


def inquire(tx, *, policy=None, work=None, **words):
    """Open a hold with an `ask` or a `question`, straight in the store."""
    nothing = {"url": "", "notes": (), "headers": (), "body": b"", "body_size": 0}
    description = Description(
        **nothing,
        **words,
        summary="",
        work=work or WorkContext(),
        claimed_reason=None,
        unreadable=None,
    )
    agent_hold = agent_holds.AgentHold(
        "agent", description, new_id("q"), "0" * 64, policy or load_policy(None)
    )
    return agent_holds.put(tx, agent_hold).hold


class Asker:
    """An agent at its API. `mark` keeps its holds from being the same as another test's."""

    def __init__(self, product, mark):
        self._product, self._mark = product, mark

    def approval(self, ask=ASK, **more):
        return self._open("approvals", {**ask, "risk": f"{ask['risk']} {self._mark}", **more})

    def question(self, question=QUESTION, /, **more):
        question = {**question, **more}
        return self._open(
            "questions", {**question, "context": f"{question['context']} {self._mark}"}
        )

    def view(self, hold):
        return self._call("GET", f"holds/{hold['id']}")

    def withdraw(self, hold):
        return self._call("DELETE", f"holds/{hold['id']}")

    def _open(self, route, body):
        """The hold as approvers get it."""
        return self._product.admin.hold(self._call("POST", route, json=body))

    def _call(self, method, path, **options):
        url = f"{self._product.proxy_url}/v1/{path}"
        reply = self._product.direct.request(method, url, **options)
        assert reply.is_success, reply.text
        return reply.json()
