"""Every failure, as RFC 9457 problem details."""

import math
from collections.abc import Mapping
from http import HTTPStatus

from aiohttp import web
from aiohttp.typedefs import Handler

from holdshort.admin.views.hold_views import Problem
from holdshort.auth.accounts import NoAccess
from holdshort.auth.oidc.errors import ProviderDown
from holdshort.base import logs
from holdshort.base.errors import HoldshortError
from holdshort.base.text import inert
from holdshort.core.holds.errors import (
    BadForm,
    BadSuggestion,
    CapReached,
    Conflict,
    NotAllowed,
    NotFound,
    NotYet,
    ReasonRequired,
    Ungrantable,
)
from holdshort.store.interface import StoreError

MEDIA_TYPE = "application/problem+json"


class ApiError(HoldshortError):
    def __init__(self, status: int, detail: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(detail)
        self.status = status
        self.headers = headers


@web.middleware
async def as_problems(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ApiError as error:
        return _problem(error.status, str(error), error.headers)
    except (NotAllowed, NoAccess) as error:
        return _problem(403, str(error))
    except ProviderDown as error:
        return _problem(503, str(error))
    except NotFound as error:
        return _problem(404, str(error))
    except Conflict as error:
        return _problem(409, str(error))
    except NotYet as error:
        wait = {"Retry-After": str(math.ceil(error.retry_after))} if error.retry_after else None
        return _problem(429 if isinstance(error, CapReached) else 409, str(error), wait)
    except (ReasonRequired, BadSuggestion, Ungrantable) as error:
        return _problem(422, str(error))
    except BadForm as error:
        return _problem(422, str(error), field=error.field)
    except StoreError as error:
        doubt = " It is not known whether this took effect." if request.method == "POST" else ""
        return _problem(503, f"{error}{doubt}")
    except web.HTTPNotFound:
        return _problem(404, "There is no such route. /openapi.json lists them.")
    except web.HTTPMethodNotAllowed as error:
        allowed = error.headers["Allow"]
        return _problem(405, f"This route takes only {allowed}.", {"Allow": allowed})
    except Exception as error:
        logs.fault("admin_failed", error)
        return _problem(500, "Holdshort failed to answer. Its log says where.")


def _problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, *, field: str | None = None
) -> web.Response:
    problem = Problem(
        title=HTTPStatus(status).phrase, status=status, detail=inert(detail), field=field
    )
    body = problem.model_dump_json().encode()
    return web.Response(status=status, body=body, content_type=MEDIA_TYPE, headers=headers)
