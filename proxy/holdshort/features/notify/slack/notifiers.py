"""Posting to a Slack channel, and writing to one approver."""

from dataclasses import dataclass

from holdshort.features.notify.notifier import Notice
from holdshort.features.notify.routing import DECISION_NEEDED
from holdshort.features.notify.slack import message
from holdshort.features.notify.slack.api import Json, SlackApi


@dataclass(frozen=True, slots=True)
class ChannelNotifier:
    api: SlackApi
    conversation: str

    def check(self) -> None:
        self.api.check()

    async def send(self, notice: Notice) -> str | None:
        link = self.api.context.link(notice.details.hold.id)
        content = message.about(notice.details, link)
        if notice.reference:
            conversation, ts = notice.reference.split()
            await self.api.call("chat.update", channel=conversation, ts=ts, **content)
        elif notice.type in DECISION_NEEDED:
            posted = await _post(self.api, self.conversation, content)
            return f"{posted['channel']} {posted['ts']}"
        return None


@dataclass(frozen=True, slots=True)
class DirectNotifier:
    api: SlackApi

    def check(self) -> None:
        self.api.check()

    async def send(self, notice: Notice) -> None:
        content = message.to_approver(notice, self.api.context.link(notice.details.hold.id))
        members = (member for member, name in self.api.app.users.items() if name == notice.person)
        if member := next(members, None):
            await _post(self.api, member, content)


async def _post(api: SlackApi, to: str, content: Json) -> Json:
    quiet = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    return await api.call("chat.postMessage", channel=to, **content, **quiet)
