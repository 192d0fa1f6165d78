"""The agent API, which the proxy serves at http://holdshort.internal/ and on its own port."""

from holdshort.actions.request import Request, Response
from holdshort.agent.replies import render
from holdshort.gate.ports import Caller
from holdshort.gate.refusal import Status, not_sent

HOST = "holdshort.internal"


class AgentApi:
    def __init__(self, ca_certificate: bytes) -> None:
        self._ca_certificate = ca_certificate

    async def handle(self, request: Request, caller: Caller) -> Response:
        if (request.method, request.path) == ("GET", "/ca.pem"):
            headers = (("Content-Type", "application/x-pem-file"),)
            return Response(200, "OK", headers, self._ca_certificate)
        cause = "This is the proxy itself, which has no such route. Set it as HTTPS_PROXY."
        return render(not_sent(Status.ERROR, cause, code=404), request)
