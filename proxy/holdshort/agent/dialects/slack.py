"""Slack's Web API, whose callers compare `error` with a string."""

from holdshort.agent.dialects.wording import Wording, as_json, error_code
from holdshort.core.gate.refusal import Refusal
from holdshort.request.http import Request

_DOMAINS = (".slack.com", ".slack-gov.com")


def word(refusal: Refusal, request: Request) -> Wording | None:
    if not (f".{request.host}".endswith(_DOMAINS) and request.path.startswith("/api/")):
        return None
    return as_json({"ok": False, "error": error_code(refusal), "message": refusal.message})
