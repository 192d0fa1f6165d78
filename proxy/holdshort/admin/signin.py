"""Authenticates a caller by token, JWT or session, and checks their rights."""

import re

from aiohttp import web

from holdshort.admin import cookies
from holdshort.admin.admission import JwtCallers
from holdshort.admin.problems import ApiError
from holdshort.auth.accounts import Account
from holdshort.auth.authenticator import Authenticator
from holdshort.auth.oidc.errors import InvalidSignin
from holdshort.auth.oidc.service import SigninService
from holdshort.auth.roles import Principal, Right, roles_with
from holdshort.auth.session_finder import SessionFinder

_CHALLENGE = 'Bearer realm="holdshort"'
# The shape of a JWT: a JSON object in base64, then two more parts.
_JWT = re.compile(r"e[wy][\w-]+\.[\w-]*\.[\w-]*", re.ASCII)
_INVALID = {"WWW-Authenticate": f'{_CHALLENGE}, error="invalid_token"'}


class SignIn:
    def __init__(
        self,
        authenticator: Authenticator,
        sessions: SessionFinder,
        company: SigninService,
        jwt_callers: JwtCallers,
    ) -> None:
        self._authenticator = authenticator
        self._sessions = sessions
        self._company = company
        self._jwt_callers = jwt_callers

    async def require(self, request: web.Request, right: Right, *, emergency: bool) -> Principal:
        if bearer(request) is None and cookies.CSRF_HEADER in request.headers:
            caller = await self._by_session(request, emergency=emergency)
        else:
            caller = await self._by_token(request, emergency=emergency)
        if not caller.may(right):
            held, roles = " or ".join(caller.roles), " or ".join(roles_with(right))
            raise ApiError(403, f"The {held} role may not {right}. That takes {roles}.")
        return caller

    async def _by_token(self, request: web.Request, *, emergency: bool) -> Principal:
        secret = bearer(request)
        if secret is None:
            raise ApiError(
                401,
                "Send a token as Authorization: Bearer TOKEN. "
                "Make one with: holdshort token create NAME --role ROLE",
                {"WWW-Authenticate": _CHALLENGE},
            )
        if (signin := self._company.signin) and _JWT.fullmatch(secret):
            try:
                claims = await self._company.read_bearer(signin, secret)
                return await self._jwt_callers.admit(claims, emergency=emergency)
            except InvalidSignin as error:
                raise ApiError(401, str(error), _INVALID) from None
        if caller := await self._authenticator.identify(secret, emergency=emergency):
            return caller
        raise ApiError(401, "That token is unknown or revoked.", _INVALID)

    async def _by_session(self, request: web.Request, *, emergency: bool) -> Principal:
        halves = cookies.session_of(request)
        if halves and (session := await self._sessions.find(halves, emergency=emergency)):
            owner = session.owner
            if not isinstance(owner, Account):
                return owner.caller
            if caller := owner.caller(self._company.signin):
                return caller
        ended = "Your session has ended. Sign in again."
        raise ApiError(401, ended, {"WWW-Authenticate": _CHALLENGE})


def bearer(request: web.Request) -> str | None:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return secret.strip() or None if scheme.lower() == "bearer" else None
