from collections.abc import Awaitable, Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

from aiohttp import web

from holdshort.admin.inputs import Input
from holdshort.admin.views.base import View
from holdshort.auth.roles import Right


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
