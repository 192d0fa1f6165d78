from aiohttp import web

from holdshort.admin.call import AdminCall
from holdshort.admin.problems import ApiError


async def slack_interaction(call: AdminCall) -> web.Response:
    if (notifications := call.services.notifications) is None:
        raise ApiError(404, "The policy names no Slack app.")
    try:
        return await notifications.answer_slack(call.request.headers, await call.request.read())
    except web.HTTPError as error:
        raise ApiError(error.status, error.text or error.reason) from None
