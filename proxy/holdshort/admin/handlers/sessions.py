"""Signing a browser in, with a token, a link or the company's identity provider, and out."""

from functools import partial

from aiohttp import web

from holdshort.admin import cookies, signin
from holdshort.admin.call import AdminCall, SignedCall
from holdshort.admin.inputs import Input, Name
from holdshort.admin.problems import ApiError
from holdshort.admin.views.base import Time, View, moment
from holdshort.auth import sessions, tokens
from holdshort.auth.roles import Principal, Right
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
    return welcome(call, call.caller, *started)


async def make_link(call: SignedCall) -> SignInLink:
    store = call.services.store
    code, expires_at = await store.write(lambda tx: sessions.make_link(tx, _token(tx, call)))
    return SignInLink(path=f"/#/sign-in/{code}", expires_at=moment(expires_at))


async def redeem_link(call: AdminCall, redemption: Redemption) -> web.Response:
    store, code = call.services.store, redemption.code
    # Anyone may call this, so check with a read first: a wrong code must not queue a write.
    known = await store.read(partial(sessions.link_owner, code=code))
    if known and (started := await store.write(partial(sessions.redeem, code=code))):
        return welcome(call, known.caller, *started)
    raise ApiError(410, "That sign-in link has been used, or has expired.")


async def end_session(call: SignedCall) -> web.Response:
    response = web.json_response(text=SignedOut().model_dump_json())
    if halves := cookies.presented(call.request):
        await call.services.store.write(partial(sessions.end, secret_hash=halves.hash))
        cookies.clear(call.request, response, halves)
    return response


def _token(tx: Transaction, call: AdminCall) -> tokens.Token:
    secret = signin.bearer(call.request)
    if secret and (token := tokens.find_live(tx, tokens.hashed(secret))):
        return token
    raise ApiError(403, "This takes a personal token: a session or JWT cannot prolong itself.")


def welcome(
    call: AdminCall, caller: Principal, session: sessions.Session, halves: sessions.Halves
) -> web.Response:
    view = SessionView(
        csrf=halves.csrf,
        rights=[right.name.lower() for right in Right if caller.may(right)],
        expires_at=moment(session.expires_at),
    )
    response = web.json_response(text=view.model_dump_json())
    cookies.give(call.request, response, halves)
    return response
