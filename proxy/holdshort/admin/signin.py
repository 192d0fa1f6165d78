"""Who is calling, and whether they may."""

from aiohttp import web

from holdshort.access.authenticator import Authenticator
from holdshort.access.roles import Caller, Right, roles_with
from holdshort.access.session_finder import SessionFinder
from holdshort.admin import cookies
from holdshort.admin.problems import ApiError

_CHALLENGE = 'Bearer realm="holdshort"'


class SignIn:
    def __init__(self, authenticator: Authenticator, sessions: SessionFinder) -> None:
        self._authenticator = authenticator
        self._sessions = sessions

    async def require(self, request: web.Request, right: Right, *, emergency: bool) -> Caller:
        if bearer(request) is None and cookies.CSRF_HEADER in request.headers:
            caller = await self._by_session(request, emergency=emergency)
        else:
            caller = await self._by_token(request, emergency=emergency)
        if not caller.may(right):
            roles = " or ".join(roles_with(right))
            raise ApiError(403, f"The {caller.role} role may not {right}. That takes {roles}.")
        return caller

    async def _by_token(self, request: web.Request, *, emergency: bool) -> Caller:
        secret = bearer(request)
        if secret is None:
            raise ApiError(
                401,
                "Send a token as Authorization: Bearer TOKEN. "
                "Make one with: holdshort token create NAME --role ROLE",
                {"WWW-Authenticate": _CHALLENGE},
            )
        if caller := await self._authenticator.identify(secret, emergency=emergency):
            return caller
        challenge = f'{_CHALLENGE}, error="invalid_token"'
        raise ApiError(401, "That token is unknown or revoked.", {"WWW-Authenticate": challenge})

    async def _by_session(self, request: web.Request, *, emergency: bool) -> Caller:
        halves = cookies.presented(request)
        if halves and (session := await self._sessions.find(halves, emergency=emergency)):
            return session.token.caller
        ended = "Your session has ended. Sign in again."
        raise ApiError(401, ended, {"WWW-Authenticate": _CHALLENGE})


def bearer(request: web.Request) -> str | None:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return secret.strip() or None if scheme.lower() == "bearer" else None
