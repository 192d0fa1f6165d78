"""Signing a browser in, with a token, a link or the company's identity provider, and out."""

from functools import partial
from typing import Annotated

from aiohttp import web
from pydantic import Field
from yarl import URL

from holdshort.admin import admission, cookies, signin
from holdshort.admin.call import AdminCall, SignedCall
from holdshort.admin.inputs import Input, Name
from holdshort.admin.problems import ApiError
from holdshort.admin.views.base import Time, View, moment
from holdshort.auth import sessions, tokens
from holdshort.auth.accounts import NoAccess
from holdshort.auth.oidc.claims import Claims
from holdshort.auth.oidc.errors import InvalidSignin, ProviderDown
from holdshort.auth.oidc.flow import Attempt, Callback
from holdshort.auth.roles import Principal, Right
from holdshort.base import logs
from holdshort.policy.schema.signin import Signin
from holdshort.store.interface import Transaction


class Redemption(Input):
    code: Name
    """The last part of a sign-in link."""


class SessionView(View):
    csrf: str
    """Send it as Holdshort-CSRF, with the cookie, in every request."""
    rights: list[str]
    """What the person's roles allow, such as `decide`, `kill` and `resume`."""
    expires_at: Time


class SignInLink(View):
    path: str
    """Put the inbox's address before it. It signs in whoever opens it first."""
    expires_at: Time


class SignedOut(View):
    pass


async def start_session(call: SignedCall) -> web.Response:
    started = await call.services.store.write(lambda tx: sessions.start(tx, _token(tx, call)))
    return session_response(call, call.caller, *started)


async def make_link(call: SignedCall) -> SignInLink:
    store = call.services.store
    code, expires_at = await store.write(lambda tx: sessions.make_link(tx, _token(tx, call)))
    return SignInLink(path=f"/#/sign-in/{code}", expires_at=moment(expires_at))


async def redeem_link(call: AdminCall, redemption: Redemption) -> web.Response:
    store, code = call.services.store, redemption.code
    # Anyone may call this, so check with a read first: a wrong code must not queue a write.
    known = await store.read(partial(sessions.link_owner, code=code))
    if known and (started := await store.write(partial(sessions.redeem, code=code))):
        return session_response(call, known.caller, *started)
    raise ApiError(410, "That sign-in link has been used, or has expired.")


async def end_session(call: SignedCall) -> web.Response:
    response = web.json_response(text=SignedOut().model_dump_json())
    if halves := cookies.session_of(call.request):
        await call.services.store.write(partial(sessions.end, secret_hash=halves.hash))
        cookies.clear(call.request, response, halves)
    return response


def _token(tx: Transaction, call: AdminCall) -> tokens.Token:
    secret = signin.bearer(call.request)
    if secret and (token := tokens.find_live(tx, tokens.hashed(secret))):
        return token
    raise ApiError(403, "This takes a personal token: a session or JWT cannot prolong itself.")


def session_response(
    call: AdminCall, caller: Principal, session: sessions.Session, halves: sessions.SessionSecret
) -> web.Response:
    view = SessionView(
        csrf=halves.csrf,
        rights=[right.name.lower() for right in Right if caller.may(right)],
        expires_at=moment(session.expires_at),
    )
    response = web.json_response(text=view.model_dump_json())
    cookies.give(call.request, response, halves)
    return response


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
    except InvalidSignin as error:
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
    return session_response(call, caller, *started)


def _signin(call: AdminCall) -> Signin:
    if signin := call.company.signin:
        return signin
    raise ApiError(404, 'The policy has no "signin".')
