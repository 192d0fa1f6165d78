"""Each message is for the person signing in, and quotes no token, code or secret."""

from holdshort.base.errors import HoldshortError


class InvalidSignin(HoldshortError):
    """The sign-in or JWT is not valid proof of who is calling."""


class UnknownSigner(InvalidSignin):
    """No known key signed the JWT. Fetching the provider's keys again may find one."""


class ProviderDown(HoldshortError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"Company sign-in is failing: {cause}. Personal tokens still work.")
        self.cause = cause
