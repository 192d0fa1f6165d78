"""The addon that serves requests meant for Holdshort itself."""

from holdshort.agent.api import AgentApi
from holdshort.request.http import Request, Response
from holdshort_addons.engine.exchange import Exchange

_MAX_BODY = 1 << 20
_MAX_PLAN = 8 << 20


class Local:
    def __init__(self, agent_api: AgentApi) -> None:
        self._agent_api = agent_api

    async def request(self, request: Request, exchange: Exchange) -> Response:
        most = _MAX_PLAN if request.path == "/v1/plans" else _MAX_BODY
        request = await exchange.read_body(request, most, "The agent API takes no more.")
        return await self._agent_api.handle(request, exchange.relay)
