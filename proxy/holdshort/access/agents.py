"""Which agent is at the other end of a connection."""

from collections.abc import Callable

from holdshort.access.authenticator import Authenticator
from holdshort.access.roles import Role
from holdshort.audit.chain import Event
from holdshort.store.interface import StoreError

NOBODY = "(unidentified)"
"""For the record of a refusal. No token can bear this name."""


class Unidentified(Exception):
    """The message is a sentence for the client, and quotes nothing that it sent."""


class CannotTell(Unidentified):
    """The token may be good, but the store does not answer."""


class Agents:
    """Subscribe `notice` to the feed."""

    def __init__(self, authenticator: Authenticator, default: str | None) -> None:
        """`default` names a client with no token. Without it, each client needs one."""
        self._authenticator, self._default = authenticator, default
        self._holders: dict[Callable[[], None], set[str]] = {}

    async def identify(self, secret: str | None, hang_up: Callable[[], None]) -> str:
        """Raises Unidentified. If the token is revoked before `forget`, `hang_up` is called."""
        if secret is None:
            if self._default is None:
                raise Unidentified("This gateway needs an agent's token, as the password.")
            return self._default
        try:
            # Reads go on while the store is down, so its copy may stand in.
            token = await self._authenticator.find(secret, emergency=True)
        except (StoreError, TimeoutError):
            raise CannotTell(
                "Its store is failing, so it cannot check a new token. Try again later."
            ) from None
        if token is None or token.role is not Role.AGENT:
            raise Unidentified("The token is unknown, revoked, or not of the role agent.")
        self._holders.setdefault(hang_up, set()).add(token.id)
        return token.person

    def forget(self, hang_up: Callable[[], None]) -> None:
        self._holders.pop(hang_up, None)

    def notice(self, event: Event) -> None:
        self._authenticator.notice(event)
        if event["type"] == "token.revoked":
            for hang_up in [each for each, used in self._holders.items() if event["token"] in used]:
                self.forget(hang_up)
                hang_up()
