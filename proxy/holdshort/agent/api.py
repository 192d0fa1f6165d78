"""The agent API, which the proxy serves at http://holdshort.internal/ and on its own port.

No route here can decide a hold, lift a kill, or show another agent's hold.
"""

from collections.abc import Awaitable, Callable

from holdshort.actions.request import Request, Response
from holdshort.agent.call import Call, Problem
from holdshort.agent.holds import OwnHolds
from holdshort.agent.replies import render
from holdshort.gate.gate import Gate
from holdshort.gate.node import Node
from holdshort.gate.ports import Caller
from holdshort.gate.wishes import BadWish
from holdshort.holds.errors import Conflict, NotFound
from holdshort.policy.paths import PathPattern
from holdshort.policy.readings import split
from holdshort.store.interface import StoreError

HOST = "holdshort.internal"

type Handler = Callable[..., Awaitable[Response]]


class AgentApi:
    def __init__(self, node: Node, gate: Gate, ca_certificate: bytes) -> None:
        self._ca_certificate = ca_certificate
        holds = OwnHolds(node, gate.room)
        self._routes: dict[str, Handler] = {
            "GET /ca.pem": self._ca,
            "GET /v1/holds/{hold_id}": holds.follow,
            "GET /v1/holds/{hold_id}/response": holds.collect,
            "DELETE /v1/holds/{hold_id}": holds.withdraw,
        }
        self._patterns = {route: PathPattern.parse(route.split()[1]) for route in self._routes}

    async def handle(self, request: Request, caller: Caller) -> Response:
        try:
            return await self._route(Call(request, caller.agent, caller.gone))
        except Problem as raised:
            problem = raised
        except BadWish as error:
            problem = Problem(str(error), 400)
        except NotFound as error:
            problem = Problem(str(error), 404)
        except Conflict as error:
            problem = Problem(str(error), 409)
        except StoreError:
            problem = Problem("Holdshort's store is failing. Try again later.", 503)
        return render(problem.refusal, None)

    async def _route(self, call: Call) -> Response:
        segments = split(call.request.path)
        for route, pattern in self._patterns.items():
            is_method = route.startswith(f"{call.request.method} ")
            if is_method and (captured := pattern.match(segments)) is not None:
                return await self._routes[route](call, **captured)
        raise Problem(
            f"This is Holdshort itself, which has only these routes: {', '.join(self._routes)}. "
            "To reach another host through it, set it as HTTPS_PROXY.",
            404,
        )

    async def _ca(self, call: Call) -> Response:
        headers = (("Content-Type", "application/x-pem-file"),)
        return Response(200, "OK", headers, self._ca_certificate)
