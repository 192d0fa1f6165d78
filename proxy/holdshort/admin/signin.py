"""Who is calling, and whether they may."""

from aiohttp import web

from holdshort.access.authenticator import Authenticator
from holdshort.access.roles import Caller, Right, roles_with
from holdshort.admin.problems import ApiError

_CHALLENGE = 'Bearer realm="holdshort"'


class SignIn:
    def __init__(self, authenticator: Authenticator) -> None:
        self._authenticator = authenticator

    async def require(self, request: web.Request, right: Right, *, emergency: bool) -> Caller:
        caller = await self._by_token(request, emergency=emergency)
        if not caller.may(right):
            roles = " or ".join(roles_with(right))
            raise ApiError(403, f"The {caller.role} role may not {right}. That takes {roles}.")
        return caller

    async def _by_token(self, request: web.Request, *, emergency: bool) -> Caller:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise ApiError(
                401,
                "Send a token as Authorization: Bearer TOKEN. "
                "Make one with: holdshort token create NAME --role ROLE",
                {"WWW-Authenticate": _CHALLENGE},
            )
        if caller := await self._authenticator.identify(secret.strip(), emergency=emergency):
            return caller
        challenge = f'{_CHALLENGE}, error="invalid_token"'
        raise ApiError(401, "That token is unknown or revoked.", {"WWW-Authenticate": challenge})
