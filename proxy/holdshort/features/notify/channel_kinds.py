"""Builds each channel's router and notifier from the policy. Each kind is imported on first use."""

from functools import partial

from holdshort.features.notify import routing
from holdshort.features.notify.channel import Outlet
from holdshort.features.notify.notifier import Surroundings
from holdshort.features.notify.slack.api import SlackApi
from holdshort.net.posting import Poster
from holdshort.policy.schema.channels import APPROVAL_EVENTS, EVENTS, Notify

DIRECT = "slack:direct"
"""The channel for Slack's direct messages. No name in a policy has a colon."""


def of(notify: Notify, surroundings: Surroundings, poster: Poster) -> dict[str, Outlet]:
    outlets = {}
    for channel in notify.channels:
        if channel.webhook:
            from holdshort.features.notify.webhook import WebhookNotifier

            route = partial(routing.each_event, channel, EVENTS)
            notifier = WebhookNotifier(channel.webhook, surroundings, poster)
            outlets[channel.name] = Outlet(route, notifier)
        elif channel.apprise:
            from holdshort.features.notify.link import LinkNotifier

            route = partial(routing.each_event, channel, (*routing.SUMMONSES, *APPROVAL_EVENTS))
            outlets[channel.name] = Outlet(route, LinkNotifier(channel.apprise, surroundings))
    if notify.slack:
        outlets |= _of_slack(notify, SlackApi(notify.slack, surroundings, poster))
    return outlets


def _of_slack(notify: Notify, api: SlackApi) -> dict[str, Outlet]:
    from holdshort.features.notify.slack.notifiers import ChannelNotifier, DirectNotifier

    outlets = {
        each.name: Outlet(partial(routing.one_post, each), ChannelNotifier(api, each.slack))
        for each in notify.channels
        if each.slack
    }
    people = frozenset(api.app.users.values())
    return outlets | {DIRECT: Outlet(partial(routing.directly, people), DirectNotifier(api))}
