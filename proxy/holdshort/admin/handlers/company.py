"""Signing a browser in through the company's provider."""

from typing import Annotated

from aiohttp import web
from pydantic import Field
from yarl import URL

from holdshort.admin import admission
from holdshort.admin.call import AdminCall
from holdshort.admin.handlers.sessions import welcome
from holdshort.admin.inputs import Input
from holdshort.admin.problems import ApiError
from holdshort.admin.views.base import View
from holdshort.auth import sessions
from holdshort.auth.accounts import NoAccess
from holdshort.auth.oidc.claims import Claims
from holdshort.auth.oidc.errors import ProviderDown, Unproven
from holdshort.auth.oidc.flow import Attempt, Callback
from holdshort.base import logs
from holdshort.policy.schema.signin import Signin

_Parameter = Annotated[str, Field(pattern=r"^[ -~]+$", max_length=8192)]


class CompanyView(View):
    provider: str | None
    """The provider's host. Null if the policy names none."""


class Begun(View):
    url: str
    """Send the browser here."""
    redirect_uri: str
    """The inbox's address, to which the provider sends the browser back."""
    attempt: str
    """A secret that the browser tab keeps, and sends to finish the sign-in."""


class Return(Input):
    attempt: _Parameter
    code: _Parameter
    state: _Parameter
    iss: _Parameter | None = None


async def describe_company(call: AdminCall) -> CompanyView:
    signin = call.company.signin
    return CompanyView(provider=URL(signin.issuer).host if signin else None)


async def begin_sign_in(call: AdminCall) -> Begun:
    flow, attempt = call.company.flow(_signin(call)), Attempt()
    url = await flow.address(attempt)
    return Begun(url=url, redirect_uri=flow.redirect_uri, attempt=attempt.secret)


async def finish_sign_in(call: AdminCall, back: Return) -> web.Response:
    callback = Callback(back.code, back.state, back.iss)
    try:
        claims = await call.company.finish(_signin(call), Attempt(back.attempt), callback)
        return await _let_in(call, claims)
    except Unproven as error:
        raise ApiError(410, str(error)) from None
    except (NoAccess, ProviderDown) as error:
        logs.warning("signin.failed", reason=str(error))
        raise


async def _let_in(call: AdminCall, claims: Claims) -> web.Response:
    store, signin = call.services.store, claims.signin
    # A separate transaction, so that lost groups are recorded even if the sign-in is refused.
    account = await store.write(lambda tx: admission.record(tx, claims))
    caller = admission.admit(account, claims)
    assert account
    started = await store.write(lambda tx: sessions.start(tx, account, signin.valid_for))
    return welcome(call, caller, *started)


def _signin(call: AdminCall) -> Signin:
    if signin := call.company.signin:
        return signin
    raise ApiError(404, 'The policy has no "signin".')
