"""Calls to Slack's Web API."""

import re
from dataclasses import dataclass
from typing import Any

import orjson
from yarl import URL

from holdshort.features.notify.notifier import NotifierContext
from holdshort.net.errors import Undelivered
from holdshort.net.http_client import HttpClient
from holdshort.policy.schema.channels import SlackApp

type Json = dict[str, Any]

_LARGEST_ANSWER = 1 << 20
# These errors are permanent for one message. Others, such as not_in_channel, are retried.
_FINAL = frozenset({"message_not_found", "cant_update_message", "edit_window_closed"})


@dataclass(frozen=True, slots=True)
class SlackApi:
    app: SlackApp
    context: NotifierContext
    poster: HttpClient

    def check(self) -> None:
        self.context.secret(self.app.token)
        self.context.secret(self.app.signing_secret)

    async def call(self, method: str, **arguments: object) -> Json:
        """Raises Undelivered."""
        headers = {"Authorization": f"Bearer {self.context.secret(self.app.token)}"}
        body = bytearray()
        url = URL(self.app.api) / method
        async with self.poster.post(url, orjson.dumps(arguments), headers) as response:
            while len(body) < _LARGEST_ANSWER and (part := await response.content.readany()):
                body += part
        try:
            answer: Json = dict(orjson.loads(body))
        except (ValueError, TypeError):
            raise Undelivered(f"the answer to {method} is not Slack's") from None
        if not answer.get("ok"):
            code = str(answer.get("error"))
            code = code if re.fullmatch(r"[a-z_]{1,60}", code) else "an error"
            raise Undelivered(f"Slack answered {method} with {code}", is_final=code in _FINAL)
        return answer
