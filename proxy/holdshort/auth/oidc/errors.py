"""Each message is for the person signing in, and quotes no token, code or secret."""

from holdshort.base.errors import HoldshortError


class Unproven(HoldshortError):
    """What was presented does not show who is calling."""


class UnknownSigner(Unproven):
    """A newer key might."""


class ProviderDown(HoldshortError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"Company sign-in is failing: {cause}. Personal tokens still work.")
        self.cause = cause
