"""How a message that Holdshort itself sends can fail."""

from holdshort.base.errors import HoldshortError


class Undelivered(HoldshortError):
    """The message is logged, so it quotes no secret, URL or answer."""

    def __init__(
        self, why: str, *, status: int | None = None, wait: float = 0, is_final: bool = False
    ) -> None:
        super().__init__(why)
        self.status = status
        self.wait = wait
        """How long the other side asked to be left alone."""
        self.is_final = is_final
        """Whether this message can never get through, whatever an operator mends."""
