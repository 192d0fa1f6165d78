"""The tools, as a model reads them, and the call to the agent API that each stands for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import orjson
from pydantic import Field

from holdshort.agent import inputs
from holdshort.agent.call import AgentProblem

LONGEST_WAIT = 240

INSTRUCTIONS = (
    "Your network traffic passes through Holdshort, which holds risky requests for a person's "
    "approval by itself. Do not ask permission for a gated call: just make it. Use these tools to "
    "see what is gated, to ask about a risk that the gate cannot see, and to ask what was meant."
)


class ToolFailed(Exception):
    """The message is written for a model to act on."""


@dataclass(frozen=True, slots=True)
class ApiCall:
    method: str
    target: str
    body: bytes = b""


class _Gates(inputs.Input):
    host: str = Field(
        "", max_length=260, description="Such as api.stripe.com, to list every rule for that host."
    )


class _OneHold(inputs.Input):
    hold_id: str = Field(
        pattern=r"^[A-Za-z0-9_]{1,64}$",
        description="The id of one of your holds, from another tool or from a Holdshort reply.",
    )


class _Wait(_OneHold):
    seconds: int = Field(
        25,
        ge=0,
        le=LONGEST_WAIT,
        description="The longest to wait. Keep it below your tool timeout. 0 only looks.",
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class Tool:
    title: str
    description: str
    takes: type[inputs.Input]
    route: str
    read_only: bool = False
    destructive: bool = False
    idempotent: bool = False
    reaches_people: bool = False

    def input_schema(self) -> dict[str, Any]:
        schema = self.takes.model_json_schema()
        named = schema.pop("$defs", {})
        return {name: _inlined(part, named) for name, part in schema.items() if name != "title"}

    def call(self, arguments: dict[str, Any]) -> ApiCall:
        try:
            given = inputs.validated(self.takes, arguments)
        except AgentProblem as problem:
            raise ToolFailed(str(problem)) from None
        method, target = self.route.split()
        if method == "POST":
            return ApiCall(method, target, orjson.dumps(arguments))
        quoted = {name: quote(str(value), safe="") for name, value in given}
        return ApiCall(method, target.format_map(quoted))


def _inlined(part: Any, named: Mapping[str, Any]) -> Any:
    """Replace each `$ref` with its definition, since several model APIs cannot follow one."""
    if isinstance(part, list):
        return [_inlined(each, named) for each in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        rest = {name: value for name, value in part.items() if name != "$ref"}
        return _inlined(named[part["$ref"].rpartition("/")[2]] | rest, named)
    return {name: _inlined(value, named) for name, value in part.items()}


TOOLS = {
    "list_gates": Tool(
        title="List what needs approval",
        description="List which of your requests are held for a person's approval, or denied, "
        "under today's policy. A gated call needs no asking first: make it, and the person is "
        "asked automatically.",
        takes=_Gates,
        route="GET /v1/gates?host={host}",
        read_only=True,
        idempotent=True,
    ),
    "preflight": Tool(
        title="Check one request",
        description="Learn what would happen to one HTTP request. Tier 0 goes at once, tiers 1 "
        'and 2 wait for a person, and "deny" never goes. This sends nothing and asks nobody.',
        takes=inputs.Preflight,
        route="POST /v1/preflight",
        read_only=True,
        idempotent=True,
    ),
    "request_approval": Tool(
        title="Ask a person for approval",
        description="Ask a person to approve something that is risky in a way the gate cannot "
        "see, or that you want approved before you go on. If it is an HTTP request, attach it as "
        "`request`: the approval then covers that exact request once, and nobody is asked twice. "
        "For a task of many requests, attach them all as `requests`, and one decision covers each. "
        "This never sends it: make the call yourself once it is approved. Returns a pending hold "
        "at once, which is not an approval. Pass its id to `wait`.",
        takes=inputs.ApprovalRequest,
        route="POST /v1/approvals",
        reaches_people=True,
    ),
    "ask": Tool(
        title="Ask a person a question",
        description="Ask a person what they mean or want, when you cannot go on without knowing. "
        "An answer approves nothing. Returns a pending hold at once. Pass its id to `wait`, and "
        'read `answer`: "accept" comes with content, "decline" and "cancel" without.',
        takes=inputs.Question,
        route="POST /v1/questions",
        reaches_people=True,
    ),
    "wait": Tool(
        title="Wait for a decision or an answer",
        description="Wait until one of your holds is decided or answered, and return it. Do what "
        'its `message` says. If `state` is still "pending", nobody has decided: wait again, or do '
        "other work. Do not ask again.",
        takes=_Wait,
        route="GET /v1/holds/{hold_id}?wait={seconds}",
        read_only=True,
        idempotent=True,
    ),
    "withdraw": Tool(
        title="Withdraw a hold",
        description="Take back one of your holds that you no longer need, so that nobody spends "
        "time on it. An approval that it has and you have not used is lost. It cannot undo a "
        "request that was sent.",
        takes=_OneHold,
        route="DELETE /v1/holds/{hold_id}",
        destructive=True,
        idempotent=True,
    ),
}
