from dataclasses import dataclass

from aiohttp import web

from holdshort.admin.metrics import Metrics
from holdshort.admin.services import Services
from holdshort.admin.streams import Streams
from holdshort.admin.views.approver_views import Viewer
from holdshort.auth.oidc.company import Company
from holdshort.auth.roles import Principal
from holdshort.base.text import inert
from holdshort.features.oversight import caps
from holdshort.store.interface import Work


@dataclass(frozen=True, slots=True)
class AdminCall:
    """One request to a route that needs no sign-in."""

    request: web.Request
    services: Services
    metrics: Metrics
    company: Company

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
