from holdshort.base.errors import HoldshortError


class NotFound(HoldshortError):
    """No such hold or kill."""


class Conflict(HoldshortError):
    """It cannot be done in the present state."""


class NotAllowed(HoldshortError):
    """It is for someone else to do."""


class Ungrantable(HoldshortError):
    """No grant can cover that."""


class BadSuggestion(HoldshortError):
    """It cannot stand for the hold's body."""


class ReasonRequired(HoldshortError):
    pass


class NotYet(HoldshortError):
    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """In seconds. None if waiting alone will not do."""


class TooSoon(NotYet):
    """The person has not had the hold open for as long as its rule asks."""


class CapReached(NotYet):
    """The person's daily cap has no room for it."""


class BadForm(HoldshortError):
    """A question's schema is not one of a form, or an answer does not fit it."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field
