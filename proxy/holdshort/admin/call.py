"""The two types that join routing to the handlers: a route's declaration, and one call to it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

from aiohttp import web

from holdshort.admin.inputs import Input
from holdshort.admin.metrics import Metrics
from holdshort.admin.services import Services
from holdshort.admin.streams import Streams
from holdshort.admin.views.approver_views import Viewer
from holdshort.admin.views.base import View
from holdshort.auth.oidc.service import SigninService
from holdshort.auth.roles import Principal, Right
from holdshort.base.text import inert
from holdshort.features.oversight import caps
from holdshort.store.interface import Work


@dataclass(frozen=True, slots=True)
class AdminCall:
    """One request to a route that needs no sign-in."""

    request: web.Request
    services: Services
    metrics: Metrics
    company: SigninService

    @property
    def id(self) -> str:
        """The path's `{id}`, safe to look up and to quote."""
        return inert(self.request.match_info["id"])


@dataclass(frozen=True, slots=True)
class SignedCall(AdminCall):
    """A request from someone who has the route's right."""

    caller: Principal
    streams: Streams

    def viewed[T](self, work: Work[T]) -> Work[tuple[T, Viewer]]:
        """Wrap `work` to also return the caller's `Viewer`, in the same transaction."""
        cap, kills = self.services.policy().oversight.daily_cap, self.services.switch.in_force
        person = self.caller.person
        return lambda tx: (work(tx), Viewer(self.caller, kills, caps.allowance(tx, person, cap)))


@dataclass(frozen=True, slots=True)
class ApiRoute:
    method: Literal["GET", "POST"]
    path: str
    handler: Callable[..., Awaitable[View | web.StreamResponse]]
    """Takes the call, and the input if the route has one."""
    summary: str
    _: KW_ONLY
    right: Right | None
    """None opens the route to anyone."""
    gives: type[View] | str
    """A view, or the media type of a response that the handler makes itself."""
    takes: type[Input] | None = None
    """From the query of a GET, or the body of a POST."""
    status: int = 200
    emergency: bool = False
    """Whether signing in must work with the store down."""
    problems: Mapping[int, str] = field(default_factory=dict)
    """Error statuses to document, besides those implied by `right` and `takes`."""
