"""Every Web API method of slack_sdk is judged, and only known reads pass."""

import inspect
from urllib.parse import urlsplit

import pytest
from slack_sdk import WebClient

from holdshort.policy.loader import load_policy
from holdshort.request.http import Request

READS = """
    admin.analytics.channels.activity admin.analytics.channels.metadata admin.analytics.getFile
    admin.analytics.members.activity admin.analytics.members.metadata
    admin.analytics.messages.activity admin.analytics.messages.metadata
    admin.analytics.slackbot.skills admin.analytics.slackbot.tools admin.apps.activities.list
    admin.apps.approved.list admin.apps.config.lookup admin.apps.mcp.servers.list
    admin.apps.mcp.servers.permissions.list admin.apps.permissions.list admin.apps.requests.list
    admin.apps.restricted.list admin.audit.anomaly.allow.getItem admin.auth.policy.getEntities
    admin.barriers.list admin.conversations.ekm.listOriginalConnectedChannelInfo
    admin.conversations.getConversationPrefs admin.conversations.getCustomRetention
    admin.conversations.getTeams admin.conversations.lookup
    admin.conversations.restrictAccess.listGroups admin.conversations.search admin.emoji.list
    admin.functions.list admin.functions.permissions.lookup admin.inviteRequests.approved.list
    admin.inviteRequests.denied.list admin.inviteRequests.list admin.roles.listAssignments
    admin.slackbot.skills.list admin.teams.admins.list admin.teams.list admin.teams.owners.list
    admin.teams.settings.info admin.usergroups.fetch admin.usergroups.listChannels
    admin.users.getExpiration admin.users.list admin.users.session.getSettings
    admin.users.session.list admin.workflows.permissions.lookup admin.workflows.search
    agents.conversations.getCanvas agents.conversations.listViews api.test apps.collaborators.list
    apps.event.authorizations.list apps.manifest.export apps.manifest.validate
    assistant.search.context assistant.search.info auth.teams.list auth.test blocks.validate
    bookmarks.list bots.info calls.info canvases.getContent canvases.sections.lookup
    channels.history channels.info channels.list channels.replies chat.getPermalink
    chat.scheduledMessages.list conversations.history conversations.info conversations.list
    conversations.listConnectInvites conversations.members conversations.replies
    conversations.requestSharedInvite.list dnd.info dnd.teamInfo emoji.list files.info files.list
    files.remote.info files.remote.list functions.distributions.permissions.list
    functions.workflows.steps.list functions.workflows.steps.responses.export groups.history
    groups.info groups.list groups.replies im.history im.list im.replies migration.exchange
    mpim.history mpim.list mpim.replies openid.connect.userInfo pins.list reactions.get
    reactions.list reminders.info reminders.list search.all search.files search.messages
    slackLists.download.get slackLists.items.info slackLists.items.list slackbot.feedback.list
    slackbot.skillSets.info slackbot.skillSets.list slackbot.skills.info slackbot.skills.list
    slackbot.traces.list stars.list team.accessLogs team.billableInfo team.billing.info
    team.externalTeams.list team.info team.integrationLogs team.preferences.list team.profile.get
    todos.list tooling.tokens.rotate usergroups.list usergroups.users.list users.conversations
    users.discoverableContacts.lookup users.getPresence users.identity users.info users.list
    users.lookupByEmail users.profile.get workflows.featured.list
    workflows.triggers.permissions.list
"""

# The SDK refuses to send these methods without one of their optional arguments.
EXTRA_ARGUMENTS = {
    "admin_apps_approve": {"app_id": "x"},
    "admin_apps_restrict": {"app_id": "x"},
    "apps_icon_set": {"url": "x"},
    "conversations_acceptSharedInvite": {"invite_id": "x"},
    "conversations_inviteShared": {"emails": "x"},
    "conversations_open": {"users": "x"},
    "files_remote_share": {"file": "x"},
    "files_upload": {"content": "x"},
    "files_upload_v2": {"content": "x"},
    "views_update": {"view_id": "x"},
}


class Captured(Exception):
    """Carries a URL out of the SDK in place of sending to it."""


class CapturingClient(WebClient):
    def _sync_send(self, api_url, req_args):
        raise Captured(api_url)


def url_of(method):
    required = {
        name: [] if "List[" in str(parameter.annotation) else "x"
        for name, parameter in inspect.signature(method).parameters.items()
        if parameter.default is parameter.empty and parameter.kind is not parameter.VAR_KEYWORD
    }
    with pytest.raises(Captured) as captured:
        method(**required | EXTRA_ARGUMENTS.get(method.__name__, {}))
    return urlsplit(captured.value.args[0])


@pytest.fixture(scope="module")
def urls():
    client = CapturingClient(token="xoxb-1")
    # chat_stream sends nothing: it returns a helper that calls the chat.*Stream methods.
    names = {name for name in vars(WebClient) if not name.startswith("_")} - {"chat_stream"}
    return {url_of(getattr(client, name)) for name in names}


@pytest.mark.filterwarnings("ignore::UserWarning:slack_sdk")
@pytest.mark.parametrize("verb", ["GET", "POST"])
def test_only_the_listed_methods_pass(urls, verb):
    policy = load_policy(None)
    verdicts = {
        url.path.removeprefix("/api/"): policy.judge(
            Request(verb, "https", url.hostname, 443, url.path), "agent"
        )
        for url in urls
    }
    passing = {name for name, verdict in verdicts.items() if verdict.tier == 0}

    assert passing == set(READS.split())
    assert {verdicts[name].effect for name in passing} == {"read"}
